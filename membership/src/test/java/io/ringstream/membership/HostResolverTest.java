package io.ringstream.membership;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.testkit.Child;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostResolverTest {
    private static final long JVM_CACHE_MILLIS = 30_000;

    /** Replays queries at seeded times against a model of the JVM's cache. */
    @ParameterizedTest
    @CsvSource({"redis, 2000", "Redis-0.cache.svc, 2000", "1-2-3.my_host, 2000", "node7, 2300", "abc, 5400", "db, 16000"
    })
    void cachedResultIsNeverOlderThanOneInterval(String host, long maxAgeMillis) {
        var random = new SplittableRandom(host.hashCode());
        Map<String, Long> cachedAtMillis = new HashMap<>();
        for (long nowMillis = -500_000; nowMillis < 500_000; nowMillis += random.nextLong(1, 900)) {
            String name = HostResolver.selectCapitalization(host, nowMillis);
            assertTrue(name.equalsIgnoreCase(host), name);
            assertNotEquals(host, name);
            long queriedAtMillis = cachedAtMillis.merge(
                    name, nowMillis, (cached, now) -> now - cached <= JVM_CACHE_MILLIS ? cached : now);
            assertTrue(nowMillis - queriedAtMillis <= maxAgeMillis, name + " at " + nowMillis);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "127.0.0.1", "fe80::1%eth0"})
    void literalsAndLocalhostAreConstant(String host) {
        assertTrue(HostResolver.isConstant(host));
        assertFalse(HostResolver.isConstant("1.2.3.example"));
    }

    /** The child JVM has the default cache settings, and a resolver provider in place of DNS. */
    @Test
    void changedAddressIsResolvedWhileTheJvmStillCachesTheOldOne(@TempDir Path directory) throws IOException {
        Files.writeString(
                Files.createDirectories(directory.resolve("META-INF/services"))
                        .resolve(InetAddressResolverProvider.class.getName()),
                MutableResolver.class.getName());
        try (Child child = Child.start(
                directory.resolve("child.log"),
                Child.buildJavaCommand(List.of("-Xbootclasspath/a:" + directory), MutableResolver.class))) {
            assertEquals("cache.test/127.0.0.2 cache.test/127.0.0.2", child.request("127.0.0.2"));

            await().atMost(Duration.ofSeconds(60))
                    .until(() -> child.request("127.0.0.3"), result -> result.startsWith("cache.test/127.0.0.3"));

            assertEquals("cache.test/127.0.0.3 cache.test/127.0.0.2", child.request("127.0.0.3"));
        }
    }

    /** Resolves every name to the last line of input. For each line it prints our result, and then the JVM's. */
    public static final class MutableResolver extends InetAddressResolverProvider implements InetAddressResolver {
        private static volatile InetAddress address = InetAddress.getLoopbackAddress();

        public static void main(String[] arguments) throws IOException {
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                address = InetAddress.getByAddress(
                        "cache.test", InetAddress.ofLiteral(line).getAddress());
                IO.println(HostResolver.resolveAll("cache.test")[0] + " " + InetAddress.getAllByName("cache.test")[0]);
            }
        }

        @Override
        public InetAddressResolver get(Configuration configuration) {
            return this;
        }

        @Override
        public String name() {
            return "mutable";
        }

        @Override
        public Stream<InetAddress> lookupByName(String host, LookupPolicy policy) {
            return Stream.of(address);
        }

        @Override
        public String lookupByAddress(byte[] bytes) throws UnknownHostException {
            throw new UnknownHostException();
        }
    }
}
