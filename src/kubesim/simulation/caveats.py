"""What the imports lacked, kept with the cluster so that every answer built on them can say so."""

from collections.abc import Iterable

from kubesim.apiserver.store import Store
from kubesim.kube.resources import IMPORT_NOTES, IMPORT_NOTES_KEY


def caveats_of(store: Store) -> list[str]:
    record = store.get(IMPORT_NOTES.name, IMPORT_NOTES_KEY)
    return list(record.obj["caveats"]) if record else []


def add_caveats(store: Store, caveats: Iterable[str], outdated: tuple[str, ...] = ()) -> None:
    """Drops the earlier ones that start with any of `outdated`, unless they are given again."""
    known, given = caveats_of(store), list(caveats)
    kept = (each for each in known if each in given or not each.startswith(outdated))
    if (merged := list(dict.fromkeys([*kept, *given]))) != known:
        notes = {"kind": IMPORT_NOTES.kind, "apiVersion": IMPORT_NOTES.api_version, "caveats": merged}
        store.put(IMPORT_NOTES.name, {**notes, "metadata": {"name": IMPORT_NOTES_KEY[1]}})
