"""The controllers that make pods."""

from kubesim.controllers.controller import Controller
from kubesim.controllers.workloads.cron_job import CronJobController
from kubesim.controllers.workloads.daemon_set import DaemonSetController
from kubesim.controllers.workloads.deployment import DeploymentController
from kubesim.controllers.workloads.job import JobController
from kubesim.controllers.workloads.job_cleanup import FinishedJobExpiry, JobPodRelease
from kubesim.controllers.workloads.replica_set import ReplicaSetController, ReplicationControllerController
from kubesim.controllers.workloads.stateful_set import StatefulSetController

WORKLOAD_CONTROLLERS: tuple[type[Controller], ...] = (
    DeploymentController,
    ReplicaSetController,
    ReplicationControllerController,
    StatefulSetController,
    DaemonSetController,
    JobController,
    JobPodRelease,
    FinishedJobExpiry,
    CronJobController,
)
