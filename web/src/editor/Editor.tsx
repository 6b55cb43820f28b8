import { forceParsing } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted } from "../ui/format";
import { Failure, Notice } from "../ui/parts";
import { type Problem, problemsOf } from "./documents";
import { extensions, showProblems } from "./setup";

const fromOutside = Annotation.define<boolean>();

interface Props {
  label: string;
  text: string;
  onChange(text: string): void;
  action: string;
  /** What it throws is shown in the text, which stays as it is. */
  onSubmit(text: string): Promise<void>;
  /** Given while there is something to discard. */
  onDiscard?: () => void;
  children?: ComponentChildren;
}

/** The one edit that turns `old` into `text`, leaving alone what they share so that the view does not jump. */
function editBetween(old: string, text: string) {
  let [from, tail] = [0, 0];
  const shorter = Math.min(old.length, text.length);
  while (from < shorter && old[from] === text[from]) from++;
  while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

export function Editor(props: Props) {
  const { label, text, action, onDiscard, children } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const [problems, setProblems] = useState<Problem[]>([]);
  const [busy, setBusy] = useState(false);

  async function submit() {
    if (busy || !view.current) return;
    const submitted = view.current.state.doc.toString();
    setBusy(true);
    setProblems(
      await props.onSubmit(submitted).then(
        () => [],
        (error) => problemsOf(error, submitted),
      ),
    );
    setBusy(false);
  }

  const latest = useRef({ submit, props });
  latest.current = { submit, props };

  useLayoutEffect(() => {
    const save = () => !!latest.current.submit();
    const typed = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions[0]?.annotation(fromOutside)) latest.current.props.onChange(state.doc.toString());
    });
    view.current = new EditorView({
      parent: parent.current as HTMLElement,
      doc: latest.current.props.text,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run: save },
          { key: "Mod-s", run: save },
        ]),
        extensions(label),
        typed,
      ],
    });
    forceParsing(view.current); // or it waits for an idle moment, uncoloured
    return () => view.current?.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const old = view.current?.state.doc.toString() ?? text;
    if (old === text) return;
    view.current?.dispatch({ changes: editBetween(old, text), annotations: fromOutside.of(true) });
    setProblems([]);
  }, [text]);

  const placed = problems.filter((each) => each.place);
  useLayoutEffect(() => {
    const at = Math.min(placed[0]?.place?.from ?? 0, view.current?.state.doc.length ?? 0);
    const reveal = placed.length ? [EditorView.scrollIntoView(at, { y: "center" })] : [];
    view.current?.dispatch({ effects: [showProblems.of(problems), ...reveal] });
  }, [problems]);

  return (
    <div class="editor">
      <div ref={parent} class="code" />
      {problems.map(({ place, message }) => !place && <Failure key={message} error={message} />)}
      {placed.length > 0 && (
        <Notice tone="bad">
          Refused, with {counted(placed.length, "problem")} shown in the text.
          <span class="unseen">{placed.map((each) => each.message).join(" ")}</span>
        </Notice>
      )}
      {children}
      <footer>
        <button type="button" class="primary" aria-disabled={busy} onClick={submit}>
          {action}
        </button>
        {onDiscard && (
          <button type="button" onClick={onDiscard}>
            Discard my changes
          </button>
        )}
        <span class="muted when-wide">
          <kbd>Ctrl+Enter</kbd>
        </span>
      </footer>
    </div>
  );
}
