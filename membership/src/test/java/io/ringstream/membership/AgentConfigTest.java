package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.waitForMembership;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringstream.membership.internal.codec.Addresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentConfigTest {
    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    @Test
    void defaultAgentBindsLoopbackWithoutKey() {
        try (Agent a = Agent.builder().start();
                Agent b = Agent.builder().seeds(List.of(a.self().address())).start()) {
            assertTrue(a.boundAddress().getAddress().isLoopbackAddress());
            waitForMembership(List.of(a, b));
        }
    }

    @Test
    void nonLoopbackAddressRequiresKeyBeforeBinding() {
        assertRejected("needs a gossip key", Agent.builder().bind(new InetSocketAddress("192.0.2.1", 0))::start);
        assertRejected("needs a gossip key", Agent.builder().bind(new InetSocketAddress(0))::start);
        assertRejected("needs a gossip key", Agent.builder().advertise("192.0.2.1:7946")::start);
        assertRejected("needs a gossip key", Agent.builder().advertise("agent.test:7946")::start);
    }

    @Test
    void wildcardAddressCannotBeAdvertised() {
        assertRejected("address to advertise", Agent.builder().key(agents.key).bind(new InetSocketAddress(0))::start);
        assertRejected("advertise one address", () -> Agent.builder().advertise("0.0.0.0:7946"));
        assertRejected("advertise one address", () -> Agent.builder().advertise("[::]:7946"));
    }

    @Test
    void bindFailureReportsTheAddress() {
        Agent first = agents.start();
        Exception error =
                assertThrows(UncheckedIOException.class, Agent.builder().bind(first.boundAddress())::start);
        assertTrue(error.getMessage().contains(first.self().address()), error.getMessage());
    }

    @Test
    void peersConnectToAdvertisedAddress() {
        Agent behindNat = agents.start(builder -> builder.advertise("outside.test:7946"));
        Agent other = agents.startAndJoin(
                behindNat,
                builder -> builder.resolver(name -> new InetAddress[] {InetAddress.getLoopbackAddress()})
                        .router(address -> behindNat.boundAddress()));
        waitForMembership(List.of(behindNat, other));
        assertEquals("outside.test:7946", behindNat.self().address());
        assertTrue(other.snapshot().members().contains(behindNat.self()));
    }

    @Test
    void agentsJoinOverIpv6() throws IOException {
        InetSocketAddress loopback = new InetSocketAddress(InetAddress.getAllByName("::1")[0], 0);
        assumeTrue(NetworkInterface.getByInetAddress(loopback.getAddress()) != null, "this host has no IPv6");
        Agent first = agents.startCluster(3, builder -> builder.bind(loopback)).get(0);
        assertEquals("[::1]:" + first.boundAddress().getPort(), first.self().address());
        assertEquals(loopback.getAddress(), Agent.localAddressTowards(first.boundAddress()));
    }

    @ParameterizedTest
    @CsvSource({
        "seed, write host:port",
        "::1:7946, write host:port",
        "[seed]:7946, write host:port",
        "seed:0, between 1 and 65535",
        "seed:65536, between 1 and 65535",
        "redis://me:hunter2@seed:6379, no scheme or credentials"
    })
    void malformedSeedIsRejectedWithoutLeakingPassword(String seed, String expectedMessage) {
        assertFalse(assertRejected(expectedMessage, () -> Agent.builder().seeds(List.of(seed)))
                .contains("hunter2"));
    }

    @Test
    void addressIsNormalized() {
        assertEquals("[fd00::5]:7946", Addresses.normalize("\uFEFF [FD00:0:0:0:0:0:0:5]:07946\r\n"));
    }

    @Test
    void keyParsingIgnoresWhitespaceAndNeverExposesKey() {
        String text = agents.key.encode();
        assertEquals(agents.key, GossipKey.parse("\uFEFF" + text + "\r\n\r\n"));
        assertEquals("GossipKey[hidden]", agents.key.toString());
        assertRejected("has 32 bytes", () -> GossipKey.parse(text.substring(0, 40)));
        assertRejected("not Base64", () -> GossipKey.parse(text.substring(1) + "?"));
    }

    @Test
    void invalidArgumentsAreRejectedWithTheViolatedConstraint() {
        Agent agent = agents.start();
        assertRejected("limit of 65536", () -> agent.setMetadata(Map.of("k", "é".repeat(32 * 1024))));
        assertRejected("limit of 262144", () -> agent.announce(new Announcement(1, "v".repeat(256 * 1024 + 1))));
        assertRejected("control character", () -> Agent.builder().id("two\nlines"));
        assertRejected("a probe", () -> agent.watch(List.of("x")));
        assertRejected("not SUSPECT", () -> agent.adopt("x", Health.SUSPECT));
    }

    private static String assertRejected(String expectedMessage, Executable call) {
        String message = assertThrows(RuntimeException.class, call).getMessage();
        assertTrue(message.contains(expectedMessage), message);
        return message;
    }
}
