"""A paho client set up the same way for the service and for its subscribers."""

import socket
import ssl
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from pibayes.base.errors import PibayesError, os_cause
from pibayes.base.messages import Message
from pibayes.service.config import MqttConfig
from pibayes.service.config.secrets import read_password

KEEPALIVE_S = 15
MAX_RECONNECT_DELAY_S = 2
MAX_PACKET_BYTES = 2_000_000
LASTING_SESSION_S = 7 * 24 * 3600

# OpenSSL's verification codes.
_NOT_YET_VALID, _EXPIRED, _OTHER_NAME, _OTHER_ADDRESS = 9, 10, 62, 64

UNREACHABLE = Message("Cannot reach the MQTT broker at {address}. Check that it is running.")
REFUSED = Message(
    "The MQTT broker at {address} refused the connection ({reason}). "
    "Check the username and password, its access rules and its protocol version."
)
CLOCK_BEHIND = Message(
    "The certificate of the MQTT broker at {address} is not valid yet, so this machine's clock "
    "is probably behind. Set the date, or let it reach a time server."
)
EXPIRED = Message(
    "The certificate of the MQTT broker at {address} has expired. "
    "Check this machine's clock, then renew the certificate."
)
OTHER_HOST = Message(
    "The certificate of the MQTT broker at {address} is for another name. "
    "Set host to a name or address that the certificate lists."
)
UNTRUSTED = Message(
    "The certificate of the MQTT broker at {address} is not trusted. "
    "Set ca_file to the certificate of the authority that signed it."
)
NO_TLS = Message(
    "The MQTT broker at {address} broke off the connection. "
    "Check that this is its TLS port, usually 8883."
)
_CERTIFICATE_FAULTS = {
    _NOT_YET_VALID: CLOCK_BEHIND,
    _EXPIRED: EXPIRED,
    _OTHER_NAME: OTHER_HOST,
    _OTHER_ADDRESS: OTHER_HOST,
}


def topic(device: str, name: str) -> str:
    return f"pibayes/{device}/{name}"


def make_client(config: MqttConfig, client_id: str, *, is_lasting: bool = False) -> Client:
    """A client that, once its network loop runs, connects and reconnects for ever.

    For a lasting one, the broker keeps messages while it is away.
    Raises PibayesError if the password or the authority's certificate cannot be used.
    """
    version = CallbackAPIVersion.VERSION2
    if config.protocol == "5":
        client = Client(version, client_id, protocol=MQTTv5)
        wishes = _incoming_limits()
        wishes.SessionExpiryInterval = LASTING_SESSION_S if is_lasting else 0
        client.connect_async(
            config.host, config.port, KEEPALIVE_S, clean_start=not is_lasting, properties=wishes
        )
    else:
        client = Client(version, client_id, clean_session=not is_lasting, protocol=MQTTv311)
        client.connect_async(config.host, config.port, KEEPALIVE_S)
    # Otherwise a callback's exception ends the network thread in silence.
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, MAX_RECONNECT_DELAY_S)
    client.on_socket_open = _send_without_delay
    if config.tls:
        client.tls_set_context(_verifying_context(config.ca_file))
    if config.username is not None:
        client.username_pw_set(config.username, read_password(config.password_file))
    return client


def check_login(config: MqttConfig) -> None:
    """Raises what `make_client` would, without the cost of a client."""
    if config.tls and config.ca_file:
        _verifying_context(config.ca_file)
    if config.username is not None:
        read_password(config.password_file)


def keep_connected(
    client: Client,
    on_connect: Callable[[ConnectFlags], object],
    on_lost: Callable[[Message], object],
    hung_up: Message = UNREACHABLE,
) -> None:
    """Start the network thread. Both calls come on it, under a lock, so they must not wait.

    `on_lost` learns the cause and cure once for each failed try or broken connection.
    """
    address, was_refused = f"{client.host}:{client.port}", False

    def answered(_c: Client, _u: object, flags: ConnectFlags, reason: ReasonCode, _p: Any) -> None:
        nonlocal was_refused
        if was_refused := reason.is_failure:
            on_lost(REFUSED.filled(address=address, reason=str(reason)))
        else:
            on_connect(flags)

    def lost(cause: Message) -> None:
        nonlocal was_refused
        if not was_refused:  # The broker hangs up after a refusal, which is the real cause.
            on_lost(cause.filled(address=address))
        was_refused = False

    client.on_connect = answered
    client.on_connect_fail = lambda *_: lost(_explain_failure(sys.exc_info()[1]))
    client.on_disconnect = lambda *_: lost(hung_up)
    client.loop_start()


def _explain_failure(error: BaseException | None) -> Message:
    if isinstance(error, ssl.SSLCertVerificationError):
        return _CERTIFICATE_FAULTS.get(error.verify_code, UNTRUSTED)
    return NO_TLS if isinstance(error, ssl.SSLError | ConnectionResetError) else UNREACHABLE


def _verifying_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise PibayesError(
            '{path}: holds no certificate. "ca_file" must name a PEM file, such as ca.crt.',
            path=ca_file,
        ) from error
    except OSError as error:
        raise PibayesError(
            '{path}: cannot be read ({cause}). Check "ca_file".',
            path=ca_file,
            cause=os_cause(error),
        ) from error


def _incoming_limits() -> Properties:
    """paho holds a whole packet in memory before anyone can measure it."""
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_PACKET_BYTES
    # Mosquitto 2.0.11 never frees the slot of a packet that it withheld, so with its default
    # of 20 slots a few oversized messages would leave this client deaf to acknowledgements.
    limits.ReceiveMaximum = 65535
    return limits


def _send_without_delay(client: Client, userdata: object, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
