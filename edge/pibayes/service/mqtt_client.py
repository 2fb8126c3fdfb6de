"""A paho client set up the same way for the service and for its subscribers."""

import socket
import ssl
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config import MqttConfig
from pibayes.service.config.secrets import read_password

KEEPALIVE_S = 15
MAX_RECONNECT_DELAY_S = 2
MAX_PACKET_BYTES = 2_000_000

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


def explain_failure(error: BaseException | None) -> Message:
    """Why there is no connection, as a sentence with an `{address}`."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return _CERTIFICATE_FAULTS.get(error.verify_code, UNTRUSTED)
    return NO_TLS if isinstance(error, ssl.SSLError | ConnectionResetError) else UNREACHABLE


def topic(device: str, name: str) -> str:
    return f"pibayes/{device}/{name}"


def make_client(config: MqttConfig, client_id: str) -> Client:
    """A client that, once its network loop runs, connects and reconnects for ever.

    Raises PibayesError if the password or the authority's certificate cannot be used.
    """
    protocol = MQTTv5 if config.protocol == "5" else MQTTv311
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=protocol)
    # Otherwise a callback's exception ends the network thread in silence.
    client.suppress_exceptions = True
    client.reconnect_delay_set(1, MAX_RECONNECT_DELAY_S)
    client.on_socket_open = _send_without_delay
    if config.tls:
        client.tls_set_context(_verifying_context(config.ca_file))
    if config.username is not None:
        client.username_pw_set(config.username, read_password(config.password_file))
    limits = incoming_limits() if protocol == MQTTv5 else None
    client.connect_async(config.host, config.port, KEEPALIVE_S, properties=limits)
    return client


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
            '{path}: cannot be read ({cause}). Check "ca_file".', path=ca_file, cause=error.strerror
        ) from error


def incoming_limits() -> Properties:
    """paho holds a whole packet in memory before anyone can measure it."""
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_PACKET_BYTES
    # Mosquitto 2.0.11 never frees the slot of a packet that it withheld, so with its default
    # of 20 slots a few oversized messages would leave this client deaf to acknowledgements.
    limits.ReceiveMaximum = 65535
    return limits


def _send_without_delay(client: Client, userdata: object, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
