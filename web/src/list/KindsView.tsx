import { catalog, discover, groupOf } from "../api/catalog";
import { useLoaded } from "../state/hooks";
import { href, route } from "../state/route";
import { useSignal } from "../state/signal";
import { FilterField } from "../ui/FilterField";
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
        <FilterField param="q" label="Find a kind" />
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
