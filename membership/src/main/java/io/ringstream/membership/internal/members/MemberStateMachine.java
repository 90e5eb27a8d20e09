package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.membership.internal.timing.PauseDetector;
import io.ringstream.membership.internal.timing.TimeoutMultiplier;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.MemberStatus.State;
import io.ringstream.proto.Gossip.MemberUpdate;
import io.ringstream.proto.Gossip.StateUpdate;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Applies SWIM's state transitions to the {@link MemberList}. A failed ping changes a member from {@code ALIVE} to
 * {@code SUSPECT}. The member returns to {@code ALIVE} by refuting with a higher incarnation, or is removed as
 * {@code DEAD} when the suspicion times out. A leave message removes it as {@code LEFT}.
 *
 * <p>Unlike in SWIM, a received {@code DEAD} status only starts a local suspicion. An agent that receives no frames
 * therefore cannot remove members from other agents' lists.
 */
public final class MemberStateMachine {
    /** The state machine's side effects, other than sending frames. */
    public interface Callbacks {
        void onMemberAdded(MemberEntry member);

        void onMemberRemoved(MemberEntry member, boolean left);

        void spreadGossip(MemberStatus status);
    }

    private final MemberList memberList;
    private final MemberEntry self;
    private final Timeouts timeouts;
    private final PauseDetector pauseDetector;
    private final TimeoutMultiplier timeoutMultiplier;
    private final FrameSender frameSender;
    private final Callbacks callbacks;
    private final Map<MemberEntry, Long> suspectedAt = new LinkedHashMap<>();
    private final Tombstones tombstones = new Tombstones();
    private boolean metadataBroadcastPending;

    /** Creates the state machine that modifies {@code memberList}. */
    public MemberStateMachine(
            MemberList memberList,
            Timeouts timeouts,
            PauseDetector pauseDetector,
            TimeoutMultiplier timeoutMultiplier,
            FrameSender frameSender,
            Callbacks callbacks) {
        this.memberList = memberList;
        this.self = memberList.self;
        this.timeouts = timeouts;
        this.pauseDetector = pauseDetector;
        this.timeoutMultiplier = timeoutMultiplier;
        this.frameSender = frameSender;
        this.callbacks = callbacks;
    }

    /** Returns the number of members plus the number of tombstones. */
    public int getRowCount() {
        return memberList.size() + tombstones.size();
    }

    /** Sets the local metadata. The next tick broadcasts it, so a burst of changes costs one broadcast. */
    public void setMetadata(Map<String, String> metadata) {
        if (!metadata.equals(self.metadata)) {
            self.metadata = metadata;
            self.metadataVersion++;
            metadataBroadcastPending = true;
            memberList.incrementRevision();
        }
    }

    /** Marks the local member as {@code LEFT}, and broadcasts that status. */
    public void leaveCluster() {
        self.state = State.LEFT;
        memberList.broadcast(toFrame(self.toStatus()));
    }

    /** Returns true if a broadcast or a suspicion timeout is pending. */
    public boolean hasPendingWork() {
        return metadataBroadcastPending || !suspectedAt.isEmpty();
    }

    /**
     * Returns the time to add to a member's timeouts for overload and for a cold start. It is zero for a member that
     * refuses connections, because neither explains a closed port.
     */
    public long computeExtraTimeoutMillis(String id, long now) {
        MemberEntry peer = memberList.findById(id);
        if (peer == null || peer.refusesConnections) {
            return 0;
        }
        boolean awaitingFirstAck =
                peer.lastAckAt == Timeouts.NEVER && now - peer.addedAt < timeouts.firstResponseTimeoutMillis();
        return timeoutMultiplier.computeExtraTimeoutMillis(now)
                + (awaitingFirstAck ? timeouts.firstResponseTimeoutMillis() : 0);
    }

    /** Records that the member at {@code address} refuses connections, which cancels its extra timeout. */
    public void onConnectionRefused(String address) {
        MemberEntry peer = memberList.findByAddress(address);
        if (peer != null) {
            peer.refusesConnections = true;
        }
    }

    /** Broadcasts changed metadata, removes the members whose suspicion has timed out, and expires tombstones. */
    public void onTick(long now) {
        if (metadataBroadcastPending) {
            metadataBroadcastPending = false;
            memberList.broadcast(toFrame(self.toUpdateWithMetadata()));
            callbacks.spreadGossip(self.toStatus());
        }
        if (!pauseDetector.isDegraded(now)) {
            long expiryCutoff = now - timeouts.suspicionTimeoutMillis(memberList.size());
            new LinkedHashMap<>(suspectedAt).forEach((peer, since) -> {
                if (since + computeExtraTimeoutMillis(peer.getId(), now) <= expiryCutoff) {
                    removeMember(peer, State.DEAD, now);
                }
            });
        }
        tombstones.expireBefore(now - timeouts.tombstoneTtlMillis());
    }

    /** Records that a frame has arrived from the member {@code id}. */
    public void recordContact(String id) {
        MemberEntry peer = memberList.findById(id);
        if (peer != null) {
            peer.contacted = true;
            peer.refusesConnections = false;
        }
    }

    /** An indirect ping has one outcome per intermediary, and one ack among them overrides the timeouts. */
    public boolean hasRecentAck(String id, long now) {
        MemberEntry peer = memberList.findById(id);
        return peer != null && now - peer.lastAckAt <= timeouts.pingIntervalMillis();
    }

    /** Applies the {@code outcome} of a ping: an ack, a suspicion, or another id at the same address. */
    public void onPingResult(String id, State outcome, long now) {
        MemberEntry peer = memberList.findById(id);
        if (peer == null) {
            return;
        }
        if (outcome == State.ALIVE) {
            peer.lastAckAt = now;
            peer.contacted = true;
            if (peer.isSuspect()) {
                frameSender.send(peer.getAddress(), toFrame(peer.toStatus()));
            }
        } else if (outcome == State.DEAD) {
            removeMember(peer, State.DEAD, now);
        } else if (!peer.isSuspect()) {
            markSuspect(peer, now);
            disseminateStatus(peer.toStatus());
        }
    }

    /** Merges {@code update}, and returns true if the sender has metadata that this agent lacks. */
    public boolean mergeUpdate(MemberUpdate update, String fromAddress, long now) {
        MemberStatus status = update.getStatus();
        if (status.getId().equals(self.getId())) {
            refuteSuspicion(status, fromAddress);
            return false;
        }
        MemberEntry peer = memberList.findById(status.getId());
        return peer == null ? mergeUnknownMember(update, fromAddress, now) : mergeKnownMember(peer, update, now);
    }

    /** Like {@link #mergeUpdate}, for a {@code status} without metadata. */
    public boolean mergeStatus(MemberStatus status, String fromAddress, long now) {
        return mergeUpdate(MemberUpdate.newBuilder().setStatus(status).build(), fromAddress, now);
    }

    private void refuteSuspicion(MemberStatus status, String fromAddress) {
        if (status.getState() == State.ALIVE) {
            return;
        }
        if (status.getIncarnation() >= self.incarnation) {
            self.incarnation = status.getIncarnation() + 1;
            disseminateStatus(self.toStatus());
        }
        // A sender that has removed this member no longer has its metadata.
        frameSender.send(
                fromAddress,
                status.getState() == State.SUSPECT ? toFrame(self.toStatus()) : toFrame(self.toUpdateWithMetadata()));
    }

    private boolean mergeKnownMember(MemberEntry peer, MemberUpdate update, long now) {
        MemberStatus status = update.getStatus();
        boolean hasNewerMetadata = status.getMetadataVersion() > peer.metadataVersion;
        if (hasNewerMetadata && update.hasMetadata()) {
            peer.metadata = FrameCodec.toMap(update.getMetadata());
            peer.metadataVersion = status.getMetadataVersion();
            memberList.incrementRevision();
        }
        boolean hasNewerIncarnation = status.getIncarnation() > peer.incarnation;
        if (hasNewerIncarnation || status.getIncarnation() == peer.incarnation) {
            peer.incarnation = status.getIncarnation();
            if (status.getState() == State.LEFT) {
                removeMember(peer, State.LEFT, now);
                tombstones.recordLeave(status, now);
                memberList.relay(toFrame(status));
                return false;
            } else if (status.getState() != State.ALIVE && (hasNewerIncarnation || !peer.isSuspect())) {
                markSuspect(peer, now);
                frameSender.send(peer.getAddress(), toFrame(peer.toStatus()));
            } else if (hasNewerIncarnation && peer.isSuspect()) {
                peer.state = State.ALIVE;
                timeoutMultiplier.recordChurn(now);
                suspectedAt.remove(peer);
                memberList.incrementRevision();
            }
        }
        return hasNewerMetadata && !update.hasMetadata();
    }

    private boolean mergeUnknownMember(MemberUpdate update, String fromAddress, long now) {
        MemberStatus status = update.getStatus();
        MemberStatus tombstone = tombstones.findById(status.getId());
        if (tombstone != null && tombstone.getIncarnation() >= status.getIncarnation()) {
            boolean suspectsLeftMember = status.getState() == State.SUSPECT && tombstone.getState() == State.LEFT;
            if (status.getState() == State.ALIVE || suspectsLeftMember) {
                tombstones.put(tombstone, now);
                frameSender.send(fromAddress, toFrame(tombstone));
            }
        } else if (status.getState() == State.LEFT) {
            tombstones.put(status, now);
        } else if (status.getState() == State.ALIVE) {
            if (!update.hasMetadata()) {
                return true;
            }
            addMember(update, update.getMetadata().getAddress().equals(fromAddress), now);
        }
        return false;
    }

    private void addMember(MemberUpdate update, boolean sentByMember, long now) {
        MemberStatus status = update.getStatus();
        String address = update.getMetadata().getAddress();
        MemberEntry previousAtAddress = memberList.findByAddress(address);
        if (previousAtAddress != null) {
            // Two ids share an address. Only the agent at that address can confirm which one is current.
            if (!sentByMember || previousAtAddress.equals(self)) {
                return;
            }
            removeMember(previousAtAddress, State.DEAD, now);
        }
        if (memberList.size() >= Limits.MAX_MEMBERS) {
            return;
        }
        Identity identity =
                Identity.newBuilder().setId(status.getId()).setAddress(address).build();
        MemberEntry peer = new MemberEntry(identity, FrameCodec.toMap(update.getMetadata()));
        peer.incarnation = status.getIncarnation();
        peer.metadataVersion = status.getMetadataVersion();
        peer.contacted = sentByMember;
        peer.addedAt = now;
        memberList.add(peer);
        tombstones.remove(peer.getId());
        timeoutMultiplier.recordChurn(now);
        callbacks.onMemberAdded(peer);
        frameSender.send(address, sentByMember ? toFrame(self.toStatus()) : toFrame(self.toUpdateWithMetadata()));
        // The new member may have synced a member that then left without notifying it.
        tombstones
                .getLeavesSince(now - timeouts.syncIntervalMillis())
                .forEach(leaveStatus -> frameSender.send(address, toFrame(leaveStatus)));
    }

    private void markSuspect(MemberEntry peer, long now) {
        peer.state = State.SUSPECT;
        suspectedAt.put(peer, now);
        memberList.incrementRevision();
    }

    private void removeMember(MemberEntry peer, State finalState, long now) {
        peer.state = finalState;
        suspectedAt.remove(peer);
        memberList.remove(peer);
        tombstones.put(peer.toStatus(), now);
        callbacks.onMemberRemoved(peer, finalState == State.LEFT);
    }

    private void disseminateStatus(MemberStatus status) {
        memberList.broadcast(toFrame(status));
        callbacks.spreadGossip(status);
    }

    private static Frame toFrame(MemberStatus status) {
        return toFrame(MemberUpdate.newBuilder().setStatus(status).build());
    }

    private static Frame toFrame(MemberUpdate update) {
        return FrameCodec.toFrame(StateUpdate.newBuilder().addMembers(update));
    }
}
