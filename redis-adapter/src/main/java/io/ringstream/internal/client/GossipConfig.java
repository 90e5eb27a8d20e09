package io.ringstream.internal.client;

import io.ringstream.membership.GossipKey;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The gossip settings of a client.
 *
 * @param seeds the addresses of other agents, as {@code host:port}
 * @param key the cluster's gossip key, which is required only to discover the nodes through {@code seeds}
 * @param bindAddress the address to listen on, or null for {@code port} on the local address with a route to the nodes
 * @param port the port to listen on if {@code bindAddress} is null, or 0 for an ephemeral port
 * @param advertisedAddress the address to which other agents connect, or null for the address listened on
 */
public record GossipConfig(
        List<String> seeds,
        @Nullable GossipKey key,
        @Nullable InetSocketAddress bindAddress,
        int port,
        @Nullable String advertisedAddress) {

    /**
     * Splits a list of seed addresses.
     *
     * @param seedList addresses separated by commas
     * @return the addresses that are not blank
     * @throws IllegalArgumentException if {@code seedList} has a URI scheme or credentials
     */
    public static List<String> parseSeeds(String seedList) {
        // Error messages and logs quote gossip seeds, so a URI with a password must be rejected here.
        if (seedList.contains("@") || seedList.contains("://")) {
            throw new IllegalArgumentException("a gossip seed is an agent's host:port, not a Redis address");
        }
        return Arrays.stream(seedList.split(",", -1))
                .map(String::strip)
                .filter(seed -> !seed.isEmpty())
                .toList();
    }
}
