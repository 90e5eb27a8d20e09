package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.ringstream.Credentials;
import io.ringstream.internal.transport.Address;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;

class ConnectFailuresTest {
    private static final String PASSWORD = "s3cr3t-value";

    @Test
    void originalExceptionIsTheCause() {
        for (Exception rootCause : List.of(
                new ConnectException("Connection refused"),
                new UnknownHostException("cache"),
                new SSLHandshakeException("PKIX path building failed"),
                new IOException("Connection reset"),
                new IllegalStateException("unclassified"))) {
            var failure = new RedisConnectionException("Unable to connect", rootCause);

            assertSame(
                    failure,
                    ConnectFailures.toNodeException("cache:6379", failure).getCause());
        }
    }

    @Test
    void refusedConnectionKeepsItsCauseWithoutThePassword() {
        try (RedisServer server = RedisServer.builder().start()) {
            server.kill();

            String trace = captureConnectFailure(server);

            assertTrue(trace.contains("ConnectException"), trace);
            assertFalse(trace.contains(PASSWORD), trace);
        }
    }

    @Test
    void replyThatEchoesThePasswordIsNotKept() {
        try (RedisServer server = RedisServer.builder()
                .options("--rename-command", "AUTH", "RENAMED")
                .start()) {
            String trace = captureConnectFailure(server);

            assertTrue(trace.contains("rejected the credentials"), trace);
            assertFalse(trace.contains(PASSWORD), trace);
        }
        var proxyError = new RedisCommandExecutionException("PROXY cannot forward AUTH " + PASSWORD);
        assertFalse(formatStackTrace(ConnectFailures.toNodeException("cache:6379", proxyError))
                .contains(PASSWORD));
    }

    private static String captureConnectFailure(RedisServer server) {
        var config = new ConnectionConfig(
                () -> new Credentials("app", PASSWORD), false, null, null, UnaryOperator.identity(), 10_000);
        try (var connectionFactory = new ConnectionFactory(config)) {
            var failure = assertThrows(
                    CompletionException.class,
                    connectionFactory.openConnection(Address.parse(server.address()), () -> true)::join);
            return formatStackTrace(ConnectFailures.toNodeException(server.address(), failure));
        }
    }

    private static String formatStackTrace(Throwable failure) {
        var trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }
}
