import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { messageOf } from "../api/client";
import { Notice } from "./parts";

/** An imported object may hold anything. If it cannot be shown, the rest of the page carries on. */
export function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary((fault) => console.error(fault));
  return error ? <Notice tone="bad">This cannot be shown: {messageOf(error)}</Notice> : children;
}
