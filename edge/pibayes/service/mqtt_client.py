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
from pibayes.base.messages import Phrase
from pibayes.service.config import MqttConfig
from pibayes.service.config.secrets import read_password

KEEPALIVE_S = 15
MAX_RECONNECT_DELAY_S = 2
MAX_PACKET_BYTES = 2_000_000

# OpenSSL's verification codes.
_NOT_YET_VALID, _EXPIRED, _OTHER_NAME, _OTHER_ADDRESS = 9, 10, 62, 64

UNREACHABLE = Phrase(
    "Cannot reach the MQTT broker at {address}; still trying. Check that it is running.",
    "无法连接 MQTT 服务器 {address}，正在重试。请检查它是否在运行。",
)
REFUSED = Phrase(
    "The MQTT broker at {address} refused the connection ({reason}); still trying. "
    "Check the username and password, its access rules and its protocol version.",
    "MQTT 服务器 {address} 拒绝连接（{reason}），正在重试。"
    "请检查用户名和密码，以及它的访问权限和协议版本。",
)
CLOCK_BEHIND = Phrase(
    "The certificate of the MQTT broker at {address} is not valid yet, so this machine's clock "
    "is probably behind; still trying. Set the date, or let it reach a time server.",
    "MQTT 服务器 {address} 的证书尚未生效，很可能是本机时钟慢了，正在重试。"
    "请校准日期，或让本机连上时间服务器。",
)
EXPIRED = Phrase(
    "The certificate of the MQTT broker at {address} has expired; still trying. "
    "Check this machine's clock, then renew the certificate.",
    "MQTT 服务器 {address} 的证书已过期，正在重试。请先检查本机时钟，再更新证书。",
)
OTHER_HOST = Phrase(
    "The certificate of the MQTT broker at {address} is for another name; still trying. "
    "Set host to a name or address that the certificate lists.",
    "MQTT 服务器 {address} 的证书属于其他名称，正在重试。请把 host 改为证书中列出的名称或地址。",
)
UNTRUSTED = Phrase(
    "The certificate of the MQTT broker at {address} is not trusted; still trying. "
    "Set ca_file to the certificate of the authority that signed it.",
    "MQTT 服务器 {address} 的证书不受信任，正在重试。请把 ca_file 设为签发机构的证书。",
)
NO_TLS = Phrase(
    "The MQTT broker at {address} broke off the connection; still trying. "
    "Check that this is its TLS port, usually 8883.",
    "MQTT 服务器 {address} 中断了连接，正在重试。请确认这是它的 TLS 端口（通常为 8883）。",
)
_CERTIFICATE_FAULTS = {
    _NOT_YET_VALID: CLOCK_BEHIND,
    _EXPIRED: EXPIRED,
    _OTHER_NAME: OTHER_HOST,
    _OTHER_ADDRESS: OTHER_HOST,
}


def explain_failure(error: BaseException | None) -> Phrase:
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
            f'{ca_file}: holds no certificate. "ca_file" must name a PEM file, such as ca.crt.'
        ) from error
    except OSError as error:
        raise PibayesError(
            f'{ca_file}: cannot be read ({error.strerror}). Check "ca_file".'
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
