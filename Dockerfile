# Nothing here names an architecture, and every dependency has wheels for amd64 and arm64.
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml hatch_build.py README.md ./
COPY apiserver apiserver
COPY scheduler scheduler
COPY controllers controllers
COPY src src
COPY web web
RUN python -m venv --without-pip /opt/kubesim && python -m pip --python /opt/kubesim/bin/python install --no-cache-dir .

FROM python:3.12-slim
COPY --from=build /opt/kubesim /opt/kubesim
# An address other than loopback gets TLS and a generated token.
ENV PATH=/opt/kubesim/bin:$PATH KUBESIM_HOST=0.0.0.0 KUBESIM_PORT=1212 KUBESIM_KUBECONFIG_OUT=/tmp/kubeconfig
USER 65532:65532
EXPOSE 1212
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["python", "-m", "kubesim.simulation.probe"]
ENTRYPOINT ["kubesim"]
CMD ["up"]
