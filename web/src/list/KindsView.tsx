import { catalog, discover, groupOf } from "../api/catalog";
import { useLoaded } from "../state/hooks";
import { adjustAsTyped, href, route } from "../state/route";
import { useSignal } from "../state/signal";
import { Failure } from "../ui/parts";

export function KindsView() {
  const { error } = useLoaded(discover, "", 10_000);
  const { q = "" } = useSignal(route).params;
  const kinds = useSignal(catalog).filter(({ id, kind }) =>
    `${id} ${kind}`.toLowerCase().includes(q.trim().toLowerCase()),
  );
  return (
    <div class="page">
      <header class="heading">
        <h1>All kinds</h1>
      </header>
      <div class="toolbar">
        <input
          type="search"
          aria-label="Find a kind"
          placeholder="Find a kind"
          value={q}
          onInput={(event) => adjustAsTyped({ q: event.currentTarget.value })}
        />
      </div>
      <Failure error={error} />
      <div class="kinds">
        {[...new Set(kinds.map((kind) => groupOf(kind.apiVersion)))].map((group) => (
          <section key={group} class="card">
            <h2>{group || "core"}</h2>
            {kinds
              .filter((kind) => groupOf(kind.apiVersion) === group)
              .map((kind) => (
                <a key={kind.id} href={href({}, kind.id)}>
                  {kind.kind}
                </a>
              ))}
          </section>
        ))}
      </div>
    </div>
  );
}
