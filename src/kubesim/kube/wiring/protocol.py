"""The link: one WebSocket that carries a component's changes, writes and answers, all in order.

Each frame is a JSON object. From the server:

    changes    [[resource name, deleted, object], ...] for every watched resource, in order of revision
    listed     how many of the resources asked for have now been sent whole
    results    one for each write, in order: null, or a Status. A write's changes never come after its result
    questions  [[id, question, arguments], ...]

From the component:

    watch      [Resource, ...]
    writes     [[verb, apiVersion, plural, namespace, name, body, subresource, patch type, finished], ...]
    answers    [[id, answer or null, Status or null], ...]
    seen       how many frames it has handled; sent once it has listed everything it watches
    busy       with `seen`: what it is still doing, or null

A component is settled when it has seen every frame and is not busy. A reset or an import closes the link, which
discards the writes still on their way; the component then dials again and starts afresh.
"""

LINK_PATH = "/kubesim/v1/link"
