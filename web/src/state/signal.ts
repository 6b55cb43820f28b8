import { useLayoutEffect, useState } from "preact/hooks";

/** A value that components can follow. */
export class Signal<T> {
  readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }
}

export function useSignal<T>(signal: Signal<T>): T {
  const [, setValue] = useState(signal.value);
  useLayoutEffect(() => {
    signal.listeners.add(setValue);
    setValue(signal.value);
    return () => void signal.listeners.delete(setValue);
  }, [signal]);
  return signal.value;
}

/** Runs `action` soon, once for any number of calls meanwhile. */
export function throttled(action: () => void, milliseconds: () => number): () => void {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    setTimeout(() => {
      waiting = false;
      action();
    }, milliseconds());
  };
}
