package io.ringstream.internal.transport;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.metadata.NodeState;
import org.jspecify.annotations.Nullable;

/**
 * Says how to find a node's server. Its string form identifies the node in the cluster state, is hashed by the ring, and has no
 * comma.
 */
public sealed interface NodeAddress permits Address, ShardAddress, SentinelAddress {
    /**
     * Parses an address that may be invalid.
     *
     * @param text the string form of any kind of address
     * @return the address, or null if {@code text} is invalid
     */
    static @Nullable NodeAddress tryParse(String text) {
        if (SentinelAddress.isSentinelAddress(text)) {
            return SentinelAddress.tryParse(text.substring(SentinelAddress.SCHEME.length()));
        }
        return NodeState.isShardAddress(text) ? ShardAddress.tryParse(text) : Address.tryParse(text);
    }

    /**
     * Parses an address that is known to be valid.
     *
     * @param text the string form of any kind of address
     * @return the address
     * @throws NullPointerException if {@code text} is invalid
     */
    static NodeAddress parse(String text) {
        return requireNonNull(tryParse(text), text);
    }

    /** {@return a server that the address names directly, though not necessarily the node's} */
    Address getContactAddress();
}
