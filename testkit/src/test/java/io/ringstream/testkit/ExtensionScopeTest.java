package io.ringstream.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExtensionScopeTest {
    @RegisterExtension
    static final RedisServers staticServers = RedisServers.start(1);

    @RegisterExtension
    static final FaultNetwork network = new FaultNetwork();

    private static final List<RedisServer> perTestServers = new ArrayList<>();

    @AfterAll
    static void assertOnlyStaticServersAreAlive() {
        assertEquals("PONG", staticServers.get(0).call("PING"));
        assertEquals(2, perTestServers.size());
        perTestServers.forEach(server -> assertFalse(server.isAlive()));
    }

    @Nested
    class NestedScope {
        @RegisterExtension
        final RedisServers instanceServers = RedisServers.start(1);

        @RepeatedTest(2)
        void staticNetworkIsHealedBeforeEachTest() throws IOException {
            perTestServers.add(instanceServers.get(0));
            try (TestSocket client = new TestSocket(
                    network.router("a").apply(staticServers.get(0).socketAddress()))) {
                client.send("PING\r\n");
                client.assertReceives("+PONG");
            }
            network.isolate("a");
        }
    }
}
