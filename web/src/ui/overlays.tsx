// Dialogs and passing messages. Any code may raise one; <Overlays> shows them.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { Signal, useSignal } from "../state/signal";
import { Icon } from "./Icon";
import { Failure } from "./parts";

interface Question {
  title: string;
  body: ComponentChildren;
  /** Without one, the dialog only informs. If it throws, the dialog stays and shows why. */
  action?: { label: string; danger?: boolean; run(form: FormData): Promise<unknown> };
}

interface Toast {
  text: string;
  tone: "good" | "wait" | "bad";
}

const TOAST_MILLISECONDS = 5000;
const question = new Signal<Question | undefined>(undefined);
const toasts = new Signal<Toast[]>([]);

export const ask = (next: Question) => question.set(next);

// A question is about what was in view when it was asked.
addEventListener("hashchange", () => question.set(undefined));

const dismiss = (gone: Toast) => toasts.set(toasts.value.filter((each) => each !== gone));

/** Warnings and failures stay until they are dismissed. */
export function toast(text: string, tone: Toast["tone"] = "good"): void {
  const added = { text, tone };
  toasts.set([...toasts.value.filter((each) => each.tone !== "good" && each.text !== text), added]);
  if (tone === "good") setTimeout(() => dismiss(added), TOAST_MILLISECONDS);
}

export function report(work: Promise<unknown>, done: string): Promise<void> {
  return work.then(
    () => toast(done),
    (error) => toast(messageOf(error), "bad"),
  );
}

function Dialog({ asked }: { asked: Question }) {
  const { title, body, action } = asked;
  const dialog = useRef<HTMLDialogElement>(null);
  const [state, setState] = useState<{ of?: Question; busy?: boolean; error?: string }>({});
  const { busy, error } = state.of === asked ? state : { busy: false, error: undefined };
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy) return;
    setState({ of: asked, busy: true });
    try {
      await action?.run(new FormData(event.currentTarget as HTMLFormElement));
      if (question.value === asked) dialog.current?.close();
    } catch (failure) {
      if (question.value === asked) setState({ of: asked, error: messageOf(failure) });
      else toast(messageOf(failure), "bad");
    }
  }

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onClose={() => question.set(undefined)}>
      <form onSubmit={submit}>
        <h2 id="dialog-title">{title}</h2>
        {body}
        <Failure error={error} />
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            {action && !busy ? "Cancel" : "Close"}
          </button>
          {action && (
            <button type="submit" class={action.danger ? "primary danger" : "primary"} aria-disabled={busy}>
              {busy ? "Working…" : action.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export function Overlays() {
  const asked = useSignal(question);
  return (
    <>
      {asked && <Dialog asked={asked} />}
      <div class="toasts" role="log" aria-label="Messages">
        {useSignal(toasts).map((each) => (
          <div key={each.text} class={`toast ${each.tone}`}>
            <Icon name={each.tone === "good" ? "check" : "warning"} />
            <span>{each.text}</span>
            <button type="button" class="quiet" aria-label="Dismiss" onClick={() => dismiss(each)}>
              <Icon name="cross" />
            </button>
          </div>
        ))}
      </div>
    </>
  );
}
