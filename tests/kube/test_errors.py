import pickle

from kubesim import ApiError
from kubesim.kube.errors import FieldError
from kubesim.scheduler.config.problems import ConfigurationError


def test_an_error_survives_the_way_to_another_process():
    for error in (ApiError.bad_request("no"), ConfigurationError([FieldError.required("profiles")])):
        assert pickle.loads(pickle.dumps(error)).status() == error.status()
