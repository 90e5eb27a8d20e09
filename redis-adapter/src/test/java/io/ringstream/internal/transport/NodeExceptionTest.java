package io.ringstream.internal.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodeExceptionTest {
    @Test
    void commandThatScriptsCannotRunMakesServerUnsuitable() {
        try (RedisServer server = RedisServer.start("--rename-command", "TIME", "")) {
            for (String command : List.of("TIME", "MULTI")) {
                String reply = assertThrows(
                                RuntimeException.class,
                                () -> server.call("EVAL", "return redis.call('" + command + "')", "0"))
                        .getMessage();

                NodeException failure = NodeException.fromErrorReply(server.address(), reply);

                assertEquals(Reason.UNSUITABLE, failure.reason(), reply);
                assertTrue(failure.getMessage().contains("in scripts, such as INFO"), failure::getMessage);
                assertTrue(NodeException.mayHaveExecuted(failure));
            }
        }
    }
}
