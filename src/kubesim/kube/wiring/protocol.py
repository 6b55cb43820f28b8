"""The link: one WebSocket that carries a component's changes, writes and answers, all in order.

A frame from the server has a line of `[resource name, deleted, object]` for each change to a watched resource, in
order of revision. Parsing one at a time keeps it in the processor's cache, which halves its cost. The last line is an
object:

    listed     how many of the resources asked for have now been sent whole
    results    one for each write, in order: null, or a Status. A write's changes never come after its result
    questions  [[id, question, arguments], ...]

A frame from the component is one object:

    watch      [Resource, ...]
    writes     [[verb, apiVersion, plural, namespace, name, body, subresource, patch type, finished], ...]
    answers    [[id, answer or null, Status or null], ...]
    seen       how many frames it has handled; sent once it has listed everything it watches
    busy       with `seen`: what it is still doing, or null

A component is settled when it has seen every frame and is not busy. A reset or an import closes the link, which
discards the writes still on their way; the component then dials again and starts afresh.
"""

LINK_PATH = "/kubesim/v1/link"
