package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberMetadata;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.MemberStatus.State;
import io.ringstream.proto.Gossip.MemberUpdate;
import java.util.Map;

/** The local state of one member. */
public final class MemberEntry {
    final Identity identity;
    Map<String, String> metadata;
    long metadataVersion;
    long incarnation;
    State state = State.ALIVE;
    long addedAt;
    long lastAckAt = Timeouts.NEVER;

    /**
     * Whether this agent has had direct contact with the member. A sync passes on the metadata of contacted members
     * only; otherwise agents could keep re-adding a dead member to each other's lists.
     */
    boolean contacted;

    /** Whether the member has refused a connection since its last frame. */
    boolean refusesConnections;

    MemberEntry(Identity identity, Map<String, String> metadata) {
        this.identity = identity;
        this.metadata = metadata;
    }

    /** Returns the member's id and address. */
    public Identity getIdentity() {
        return identity;
    }

    /** Returns the member id. */
    public String getId() {
        return identity.getId();
    }

    /** Returns the member's advertised address. */
    public String getAddress() {
        return identity.getAddress();
    }

    /** Returns the newest metadata received for the member. */
    public Map<String, String> getMetadata() {
        return metadata;
    }

    /** Returns true if the member is in the state {@code SUSPECT}. */
    public boolean isSuspect() {
        return state == State.SUSPECT;
    }

    MemberStatus toStatus() {
        return MemberStatus.newBuilder()
                .setId(getId())
                .setIncarnation(incarnation)
                .setState(state)
                .setMetadataVersion(metadataVersion)
                .build();
    }

    MemberUpdate toUpdateWithMetadata() {
        MemberMetadata.Builder memberMetadata = MemberMetadata.newBuilder().setAddress(getAddress());
        metadata.forEach((key, value) -> memberMetadata.addEntries(
                MemberMetadata.Entry.newBuilder().setKey(key).setValue(value)));
        return MemberUpdate.newBuilder()
                .setStatus(toStatus())
                .setMetadata(memberMetadata)
                .build();
    }
}
