package io.ringstream.internal.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Credentials;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class RedisConfigTest {
    private final RedisConfig config = new RedisConfig();

    @Test
    void credentialsInAddressOverrideProvider() {
        config.setCredentialsProvider(() -> new Credentials("provider", "one"));
        config.addSeeds(List.of("a:1"));
        ConnectionConfig withoutUriCredentials = createConnectionConfig();
        config.addSeeds(List.of("redis://app:two@b:1"));

        assertEquals(
                new Credentials("provider", "one"),
                withoutUriCredentials.credentialsProvider().get());
        assertEquals(
                new Credentials("app", "two"),
                createConnectionConfig().credentialsProvider().get());
    }

    @Test
    void omittedUserEqualsDefaultUser() {
        config.addSeeds(List.of("redis://:secret@a:1", "redis://default:secret@b:1"));

        assertEquals(
                "secret", createConnectionConfig().credentialsProvider().get().password());
    }

    @Test
    void differentCredentialsAreRejected() {
        config.addSeeds(List.of("redis://:one@a:1"));
        config.addNodeList("redis://:two@b:1");

        assertThrows(IllegalArgumentException.class, this::createConnectionConfig);
    }

    @Test
    void mixedSchemesAreRejectedUnlessTlsIsEnabled() {
        config.addSeeds(List.of("rediss://a:1, redis://b:1"));

        assertThrows(IllegalArgumentException.class, this::createConnectionConfig);
        config.enableTls(null, null);
        assertTrue(createConnectionConfig().tls());
    }

    private ConnectionConfig createConnectionConfig() {
        return config.createConnectionConfig(UnaryOperator.identity(), 2000);
    }
}
