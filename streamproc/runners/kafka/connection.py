"""The address, TLS and SASL settings as aiokafka takes them, and what to say when they do not work."""

import ssl
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError

from streamproc.errors import UserError
from streamproc.settings import Settings

_PROBE_MS = 3_000


def client_options(settings: Settings) -> dict[str, Any]:
    return {
        "bootstrap_servers": str(settings.broker).split(","),
        "client_id": "streamproc",
        # A frozen broker keeps its connections open, so only this limit moves a client on to the new leader.
        "request_timeout_ms": int(settings.request_seconds * 1000),
        **_security(settings),
    }


def consumer_options(settings: Settings) -> dict[str, Any]:
    """Every reader starts from the oldest record, and skips those of a transaction that was aborted."""
    return client_options(settings) | {"auto_offset_reset": "earliest", "isolation_level": "read_committed"}


def unreachable(settings: Settings) -> str:
    return f"Cannot reach Kafka at {settings.broker}. Check that it runs, and the address, TLS and SASL settings."


async def refusal(settings: Settings) -> str | None:
    """aiokafka's clients raise one error whatever the cause. A bare connection shows one that no waiting mends."""
    where = f"Kafka at {settings.broker}"
    for host, port, _ in collect_hosts(str(settings.broker)):
        try:
            (await create_conn(host, port, request_timeout_ms=_PROBE_MS, **_security(settings))).close()
        except SaslAuthenticationFailed:
            return f"{where} refused the login of {settings.sasl_username!r}. Check sasl_username and sasl_password."
        except UnsupportedSaslMechanismError:
            return f"{where} does not offer {settings.sasl_mechanism}. Check sasl_mechanism."
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            return f"{where} has a certificate that is not trusted: {cause}. Check the address and tls_ca_file."
        except OSError, KafkaError:
            continue
    return None


def _security(settings: Settings) -> dict[str, Any]:
    context = _tls_context(settings)
    transport = "SSL" if context else "PLAINTEXT"
    if settings.sasl_mechanism is None:
        if settings.sasl_username or settings.sasl_password:
            raise UserError("sasl_username and sasl_password need a sasl_mechanism, such as SCRAM-SHA-512.")
        return {"ssl_context": context, "security_protocol": transport}
    return {
        "ssl_context": context,
        "security_protocol": f"SASL_{transport}",
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.sasl_password.get_secret_value(),
    }


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls or settings.tls_ca_file or settings.tls_cert_file):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file)
        if settings.tls_cert_file:
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file)
    except ssl.SSLError as error:
        raise UserError(f"The TLS certificate or key files cannot be used: {error}") from None
    return context
