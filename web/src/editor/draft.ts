import { useState } from "preact/hooks";

const drafts = new Map<string, unknown>();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

/** Unsaved text, which outlives its editor: closing a panel or changing the view loses nothing. */
export function useDraft<T>(key: string): [T | undefined, (draft: T | undefined) => void] {
  const [, changed] = useState({});
  const set = (draft: T | undefined) => {
    if (draft === undefined) drafts.delete(key);
    else drafts.set(key, draft);
    changed({});
  };
  return [drafts.get(key) as T | undefined, set];
}
