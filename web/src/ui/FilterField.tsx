import { useEffect, useState } from "preact/hooks";
import { adjustAsTyped, route } from "../state/route";
import { useSignal } from "../state/signal";

interface Props {
  /** The parameter of the address that holds the text. */
  param: string;
  label: string;
  placeholder?: string;
  invalid?: boolean;
}

/** A key shows first, and the view follows after that frame: filtering a large cluster takes longer than one. */
export function FilterField({ param, label, placeholder = label, invalid }: Props) {
  const applied = useSignal(route).params[param] ?? "";
  const [typed, setTyped] = useState<string>();
  // Preact runs effects once the frame has been painted.
  useEffect(() => {
    if (typed === undefined) return;
    const turn = setTimeout(() => {
      adjustAsTyped({ [param]: typed });
      setTyped((now) => (now === typed ? undefined : now));
    });
    return () => clearTimeout(turn);
  }, [param, typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      spellcheck={false}
      aria-invalid={invalid}
      value={typed ?? applied}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}
