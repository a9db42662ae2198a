# Yuno's payments in Bento: check the signature, drop repeats with Redis, wrap
# and publish. It builds the envelope as text, which is its faster way.
http:
  enabled: false
logger:
  level: ERROR

input:
  http_server:
    address: ${LISTEN}
    path: /webhooks/yuno

pipeline:
  threads: 64
  processors:
    - mapping: |
        let body = content()
        let authentic = @"X-Hmac-Signature" == $body.hash("hmac_sha256", "${SECRET}").encode("base64")
        let resource = this.data.payment
        let event_id = "%s:%s".format(this.type_event, $resource.idempotency_key)
        meta = {"resource": $resource.id, "event_id": $event_id}
        root = if $authentic {
          """{"specversion":"1.0","id":%q,"source":"/yuno/yuno","type":%q,"subject":%q,"time":%q,"data":%s}""".format(
            $event_id, this.type_event, $resource.id, $resource.updated_at, $body)
        } else {
          deleted()
        }
    - dedupe:
        cache: published
        key: ${! @event_id }

cache_resources:
  - label: published
    redis:
      url: ${REDIS_URL}
      default_ttl: 240h

output:
  kafka_franz:
    seed_brokers: ["${KAFKA_BROKERS}"]
    topic: ${TOPIC}
    key: ${! @resource }
    compression: none
    max_in_flight: 512
