# tourney and the compilers. `build_context.py` assembles the build context.
ARG BASE_IMAGE=python:3.13-slim-trixie
# The source of the Rust toolchain, since Debian's is old.
ARG RUST_IMAGE=rust:1.100-slim-trixie
# Debian packages. An empty value adds no compiler, so BASE_IMAGE must have them and libseccomp.
ARG PACKAGES="cmake default-jdk-headless g++ git libseccomp2 make nodejs procps tzdata"

FROM $RUST_IMAGE AS rust
USER 0:0
ARG PACKAGES
RUN mkdir -p /export && if [ -n "$PACKAGES" ]; then \
        sysroot=$(rustc --print sysroot) && cp -a "$sysroot/bin" "$sysroot/lib" /export; \
    fi

FROM $BASE_IMAGE
USER 0:0
ARG PACKAGES
RUN if [ -n "$PACKAGES" ]; then \
        apt-get update && apt-get install -y --no-install-recommends $PACKAGES \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=rust /export /opt/rust

COPY requirements.txt constraints.txt /opt/tourney/
RUN python3 -m pip install --no-cache-dir --root-user-action=ignore --progress-bar=off \
        --requirement /opt/tourney/requirements.txt --constraint /opt/tourney/constraints.txt

COPY source /opt/tourney/source
# The official Python images have no bytecode, and seats cannot write any, so each seat would
# compile its imports within its own time limit. A file that does not compile is not an error.
RUN python3 -m compileall -qq -j 0 -x '/(site-packages|tests?|course|starters)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
        /opt/tourney/source || true
ENV PATH=$PATH:/opt/rust/bin PYTHONPATH=/opt/tourney/source LANG=C.UTF-8
ENTRYPOINT ["python3", "-P", "-m", "orchestrator.cli"]
