FROM python:3.13-slim

ENV DESK_DIR=/desk DESK_HOST=0.0.0.0 DESK_PORT=3000 PYTHONUNBUFFERED=1

COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.txt /src \
    && rm -r /src \
    && useradd --create-home --uid 10001 desk

# Its home holds the embedding model and, without DATABASE_URL, the private Postgres.
USER desk
WORKDIR /home/desk
VOLUME /home/desk
EXPOSE 3000

HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os; \
c = http.client.HTTPConnection('127.0.0.1', int(os.environ['DESK_PORT']), timeout=10); \
c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]

ENTRYPOINT ["desk"]
CMD ["serve"]
