"""Small workloads, for the scripts and for tests."""


def template(name, image="app:1", *, cpu=None, annotations=None, **spec):
    container = {"name": "app", "image": image, "resources": {"requests": {"cpu": cpu}} if cpu else {}}
    metadata = {"labels": {"app": name}, "annotations": annotations or {}}
    return {"metadata": metadata, "spec": {"containers": [container], **spec}}


def manifest(api_version, kind, name, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def _selecting(kind, name, pod, spec):
    selector = {"matchLabels": {"app": name}}
    return manifest("apps/v1", kind, name, selector=selector, template=template(name, **(pod or {})), **spec)


def deployment(name, replicas, pod=None, **spec):
    return _selecting("Deployment", name, pod, {"replicas": replicas, **spec})


def replica_set(name, replicas, pod=None, **spec):
    return _selecting("ReplicaSet", name, pod, {"replicas": replicas, **spec})


def stateful_set(name, replicas, pod=None, **spec):
    return _selecting("StatefulSet", name, pod, {"replicas": replicas, "serviceName": name, **spec})


def daemon_set(name, pod=None, **spec):
    return _selecting("DaemonSet", name, pod, spec)


def job(name, pod=None, **spec):
    return manifest(
        "batch/v1", "Job", name, template=template(name, **{"restartPolicy": "Never", **(pod or {})}), **spec
    )


def cron_job(name, schedule, pod=None, **spec):
    return manifest(
        "batch/v1", "CronJob", name, schedule=schedule, jobTemplate={"spec": job(name, pod)["spec"]}, **spec
    )


def claim_template(name, **spec):
    request = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"metadata": {"name": name}, "spec": {**request, **spec}}


def rolling(**bounds):
    return {"type": "RollingUpdate", "rollingUpdate": bounds}


def new_template(name, image, **pod):
    """A merge patch."""
    return {"spec": {"template": template(name, image, **pod)}}
