package io.ringstream.membership;

import java.util.Map;

/**
 * An agent in the cluster.
 *
 * @param id the member id, which is unique to one run of the agent
 * @param address the advertised address, in the form {@code host:port}
 * @param metadata the key-value pairs that the member publishes
 */
public record Member(String id, String address, Map<String, String> metadata) {
    /** Creates a member with an immutable copy of {@code metadata}. */
    public Member {
        metadata = Map.copyOf(metadata);
    }
}
