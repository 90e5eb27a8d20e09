package io.ringstream.internal.transport.lettuce;

import static java.util.Objects.requireNonNullElse;

import io.lettuce.core.RedisCommandExecutionException;
import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Throwables;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Translates the exceptions with which Lettuce fails to open a connection. No result contains a password. */
final class ConnectFailures {
    /** It mentions certificates because, under TLS 1.3, a server rejects a client's certificate only after the handshake. */
    static final String CLOSED_WITHOUT_REPLY =
            "closed the connection without a reply; is it Redis, and does it need rediss:// or a TLS client certificate?";

    private static final Pattern KNOWN_HANDSHAKE_ERROR =
            Pattern.compile("(WRONGPASS|NOAUTH|NOPERM|DENIED|LOADING|BUSY|MISCONF|MASTERDOWN|OOM)\\b|"
                    + NodeException.MAX_CLIENTS_ERROR);

    private ConnectFailures() {}

    /** Returns the failure for the server at {@code address}. {@code failure} is its cause, unless that may contain a password. */
    static NodeException toNodeException(String address, Throwable failure) {
        List<Throwable> causeChain = Throwables.getCauseChain(failure);
        for (Throwable cause : causeChain) {
            if (cause instanceof NodeException nodeFailure) {
                return nodeFailure;
            } else if (cause instanceof RedisCommandExecutionException) {
                return classifyErrorReply(address, String.valueOf(cause.getMessage()));
            }
        }
        NodeException nodeFailure = classifyCauseChain(address, causeChain);
        nodeFailure.initCause(failure);
        return nodeFailure;
    }

    /**
     * Returns true for the exception that Lettuce reports in place of the real one, such as a wrong password, if the connection
     * closes before the connecting thread inspects its pipeline.
     */
    static boolean hidesRealCause(Throwable failure) {
        return Throwables.getCauseChain(failure).stream()
                .anyMatch(cause -> "RedisHandshakeHandler not registered".equals(cause.getMessage()));
    }

    /** An unknown error may echo the arguments of AUTH, so only a reply that Redis is known to send is quoted. */
    private static NodeException classifyErrorReply(String address, String reply) {
        return KNOWN_HANDSHAKE_ERROR.matcher(reply).lookingAt()
                ? NodeException.fromErrorReply(address, reply)
                : NodeException.notExecuted(
                        address,
                        Kind.DENIED,
                        "rejected the credentials or the database number"
                                + (reply.contains("without any password") ? ": it has no password" : ""));
    }

    private static NodeException classifyCauseChain(String address, List<Throwable> causeChain) {
        for (Throwable cause : causeChain) {
            String message = String.valueOf(cause.getMessage());
            if (cause instanceof RingstreamException) {
                return NodeException.notExecuted(address, Kind.DENIED, "cannot be logged in to: " + message);
            } else if (cause instanceof UnknownHostException) {
                return NodeException.notExecuted(address, Kind.NO_RESPONSE, "has a host name that does not resolve");
            } else if (cause instanceof SSLException) {
                return NodeException.notExecuted(
                        address, Kind.DENIED, "failed the TLS handshake: " + describeTlsFailure(message));
            } else if (cause instanceof ConnectException && message.contains("refused")) {
                return NodeException.notExecuted(
                        address, Kind.CONNECTION_REFUSED, "refuses connections; is Redis running there?");
            } else if (Stream.of("Connection reset", "prematurely", "Broken pipe")
                    .anyMatch(message::contains)) {
                return NodeException.notExecuted(address, Kind.NO_RESPONSE, CLOSED_WITHOUT_REPLY);
            }
        }
        Throwable rootCause = causeChain.getLast();
        return NodeException.notExecuted(
                address,
                Kind.NO_RESPONSE,
                "cannot be reached: "
                        + requireNonNullElse(
                                rootCause.getMessage(), rootCause.getClass().getSimpleName()));
    }

    private static String describeTlsFailure(String message) {
        String problem = message.contains("PKIX path building")
                ? "its certificate is from an authority that is not trusted; give that authority's certificate"
                : message.lines().findFirst().orElse("");
        return message.contains("Received fatal alert")
                ? problem + "; does it require a client certificate that it trusts?"
                : problem;
    }
}
