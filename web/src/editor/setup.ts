import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { foldGutter, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  WidgetType,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "./documents";

export const showProblems = StateEffect.define<Problem[]>();

class Remark extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("div"), { className: "cm-remark", textContent: this.text });
  }
}

/** Each problem underlines its field, and is written out below that line. */
const problems = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    const shown = effects.findLast((effect) => effect.is(showProblems))?.value as Problem[] | undefined;
    if (!shown) return marks.map(changes);
    const ranges = shown.flatMap(({ place, message }) => {
      if (!place) return [];
      const [from, to] = [Math.min(place.from, newDoc.length), Math.min(place.to, newDoc.length)];
      const remark = Decoration.widget({ widget: new Remark(message), block: true, side: 1 }).range(
        newDoc.lineAt(from).to,
      );
      return from < to ? [remark, Decoration.mark({ class: "cm-wrong" }).range(from, to)] : remark;
    });
    return Decoration.set(ranges, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: "var(--muted)" },
]);

/** Left to itself, Chromium types over a selection by adding inline styles, which the page's policy forbids. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Tab is left unbound, so that it moves on from the editor. */
export function extensions(label: string): Extension {
  return [
    EditorView.cspNonce.of(document.querySelector<HTMLElement>("link[nonce]")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.lineWrapping,
    lineNumbers(),
    foldGutter(),
    highlightActiveLineGutter(),
    highlightSpecialChars(),
    history(),
    indentOnInput(),
    search({ top: true }),
    yaml(),
    syntaxHighlighting(colours),
    problems,
    typeOverSelection,
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
  ];
}
