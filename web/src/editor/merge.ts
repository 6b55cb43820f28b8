const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function same(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => same(item, b[index]));
  if (isMapping(a) && isMapping(b)) return Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));
  return a === b;
}

/** Both sides' changes to `base`. Where both changed one field, mine stands and the field is added to `clashes`. */
export function merge(base: unknown, mine: unknown, theirs: unknown, clashes: string[], path: string[] = []): unknown {
  if (same(base, mine)) return theirs;
  if (same(base, theirs) || same(mine, theirs)) return mine;
  if (isMapping(mine) && isMapping(theirs)) {
    const before = isMapping(base) ? base : {};
    const keys = Object.keys({ ...theirs, ...mine });
    return Object.fromEntries(
      keys.map((key) => [key, merge(before[key], mine[key], theirs[key], clashes, [...path, key])]),
    );
  }
  clashes.push(path.join("."));
  return mine;
}

/** The parts of `value` that a JSON merge patch touches, before and after it. */
export function aroundPatch(value: unknown, patch: unknown): [before: unknown, after: unknown] {
  if (!isMapping(patch)) return [value, patch ?? undefined];
  const parts = Object.entries(patch).map(
    ([key, part]) => [key, aroundPatch(isMapping(value) ? value[key] : undefined, part)] as const,
  );
  const side = (index: 0 | 1) => Object.fromEntries(parts.map(([key, sides]) => [key, sides[index]]));
  return [value === undefined ? undefined : side(0), side(1)];
}
