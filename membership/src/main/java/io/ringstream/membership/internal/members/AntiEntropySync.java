package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.membership.internal.timing.TimeoutMultiplier;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.EndpointHealth;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.MemberUpdate;
import io.ringstream.proto.Gossip.StateUpdate;
import io.ringstream.proto.Gossip.Sync;
import io.ringstream.proto.Gossip.VersionedValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Push-pull anti-entropy: two agents exchange a {@code Sync} with their versions, and each sends the state that the
 * other lacks. It implements joins, recovery from a network partition and repair after a lost frame. This class also
 * stores the announcement.
 */
public final class AntiEntropySync {
    private final MemberList memberList;
    private final MemberStateMachine stateMachine;
    private final Timeouts timeouts;
    private final TimeoutMultiplier timeoutMultiplier;
    private final FrameSender frameSender;
    private final Supplier<List<EndpointHealth>> endpointHealthSupplier;
    private VersionedValue announcement = VersionedValue.getDefaultInstance();
    private long lastMetadataSyncAt = Timeouts.NEVER;

    /** Creates the component without an announcement. */
    public AntiEntropySync(
            MemberList memberList,
            MemberStateMachine stateMachine,
            Timeouts timeouts,
            TimeoutMultiplier timeoutMultiplier,
            FrameSender frameSender,
            Supplier<List<EndpointHealth>> endpointHealthSupplier) {
        this.memberList = memberList;
        this.stateMachine = stateMachine;
        this.timeouts = timeouts;
        this.timeoutMultiplier = timeoutMultiplier;
        this.frameSender = frameSender;
        this.endpointHealthSupplier = endpointHealthSupplier;
    }

    /** Returns the announcement with the highest version so far. */
    public VersionedValue getAnnouncement() {
        return announcement;
    }

    /** Stores and relays {@code proposed} if its version is higher than the current one. */
    public void announce(VersionedValue proposed) {
        if (proposed.getVersion() > announcement.getVersion()) {
            announcement = proposed;
            memberList.relay(FrameCodec.toFrame(StateUpdate.newBuilder().setAnnouncement(proposed)));
        }
    }

    /** Sends the local versions to {@code address}, and requests its versions in return. */
    public void startSync(String address) {
        sendSync(address, true);
    }

    /** Sends the digest of the local state. The receiver starts a sync if its own digest differs. */
    public void sendDigest(String address) {
        frameSender.send(address, Frame.newBuilder().setDigest(computeDigest()).build());
    }

    /** Starts a sync with the sender if {@code remoteDigest} differs from the local digest. */
    public void onDigest(long remoteDigest, String fromAddress) {
        if (remoteDigest != computeDigest()) {
            startSync(fromAddress);
        }
    }

    /** Merges the sender's member statuses, and sends it the metadata and the announcement that it lacks. */
    public void onSync(Sync sync, String fromAddress, long now) {
        Map<String, Long> remoteMetadataVersions = new HashMap<>();
        for (MemberStatus status : sync.getMembersList()) {
            remoteMetadataVersions.put(status.getId(), status.getMetadataVersion());
            stateMachine.mergeStatus(status, fromAddress, now);
        }
        sendNewerMetadata(fromAddress, remoteMetadataVersions);
        if (announcement.getVersion() > sync.getAnnouncementVersion()) {
            frameSender.send(
                    fromAddress, FrameCodec.toFrame(StateUpdate.newBuilder().setAnnouncement(announcement)));
        }
        if (sync.getReplyRequested()) {
            sendSync(fromAddress, false);
        }
    }

    /** Merges the members and the announcement of {@code update}, and requests any missing metadata. */
    public void onStateUpdate(StateUpdate update, String fromAddress, long now) {
        boolean metadataMissing = false;
        for (MemberUpdate member : update.getMembersList()) {
            metadataMissing |= stateMachine.mergeUpdate(member, fromAddress, now);
        }
        announce(update.getAnnouncement());
        if (metadataMissing) {
            requestMetadata(fromAddress, now);
        }
    }

    /** Merges a gossiped {@code status}, and requests any missing metadata. */
    public void onGossip(MemberStatus status, String fromAddress, long now) {
        if (stateMachine.mergeStatus(status, fromAddress, now)) {
            requestMetadata(fromAddress, now);
        }
    }

    private long computeDigest() {
        long hash = mixHash(0, announcement.getVersion());
        for (MemberEntry member : memberList.getMembers()) {
            hash = mixHash(mixHash(hash, member.getId().hashCode()), member.state.getNumber());
            hash = mixHash(mixHash(hash, member.incarnation), member.metadataVersion);
        }
        for (EndpointHealth endpointHealth : endpointHealthSupplier.get()) {
            hash = mixHash(mixHash(hash, endpointHealth.getEndpoint().hashCode()), endpointHealth.getVersion());
        }
        return hash;
    }

    private static long mixHash(long hash, long value) {
        return Long.rotateLeft((hash + value) * 0x9E3779B97F4A7C15L, 31);
    }

    /** Starts a sync to fetch missing member metadata, at most once per gossip interval. */
    private void requestMetadata(String address, long now) {
        if (now - lastMetadataSyncAt
                >= timeouts.gossipIntervalMillis() + timeoutMultiplier.computeExtraIntervalMillis(now)) {
            lastMetadataSyncAt = now;
            startSync(address);
        }
    }

    private void sendSync(String address, boolean replyRequested) {
        Sync.Builder sync = Sync.newBuilder()
                .addAllEndpoints(endpointHealthSupplier.get())
                .setAnnouncementVersion(announcement.getVersion())
                .setReplyRequested(replyRequested);
        memberList.getMembers().forEach(member -> sync.addMembers(member.toStatus()));
        frameSender.send(address, Frame.newBuilder().setSync(sync).build());
    }

    private void sendNewerMetadata(String address, Map<String, Long> remoteMetadataVersions) {
        StateUpdate.Builder update = StateUpdate.newBuilder();
        int sizeBytes = 0;
        for (MemberEntry member : memberList.getMembers()) {
            if (member.contacted && member.metadataVersion > remoteMetadataVersions.getOrDefault(member.getId(), -1L)) {
                MemberUpdate memberUpdate = member.toUpdateWithMetadata();
                update.addMembers(memberUpdate);
                sizeBytes += memberUpdate.getSerializedSize();
                if (sizeBytes > Limits.MAX_FRAME_BYTES / 2) {
                    frameSender.send(address, FrameCodec.toFrame(update));
                    update = StateUpdate.newBuilder();
                    sizeBytes = 0;
                }
            }
        }
        if (sizeBytes > 0) {
            frameSender.send(address, FrameCodec.toFrame(update));
        }
    }
}
