package io.ringstream.internal.rpc;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.NodeState;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What this client has observed of one incarnation of a node. Confined to the event loop. */
final class NodeHealth {
    private static final long INITIAL_RECHECK_MILLIS = 10;
    private static final long MAX_RECHECK_MILLIS = 250;

    /** Gossip probes the nodes that are down on behalf of all agents, so this client checks them less often. */
    private static final long DOWN_RECHECK_MILLIS = 1000;

    /** A failure within this time of the last change continues the back-off of the previous failure. */
    private static final long BACKOFF_RESET_MILLIS = 1000;

    private static final long NEVER = Long.MIN_VALUE / 2;

    private final ClockOffsetEstimator clockEstimator = new ClockOffsetEstimator();
    private NodeState node;
    private @Nullable NodeFailure failure;
    private @Nullable NodeFailure memoryFailure;
    private boolean supportsStaging;
    private boolean recheckScheduled;
    private long recheckMillis = INITIAL_RECHECK_MILLIS;
    private long lastCheckMillis = NEVER;
    private long lastChangeMillis = NEVER;

    NodeHealth(NodeState node) {
        this.node = node;
    }

    NodeState getNode() {
        return node;
    }

    void setNode(NodeState node) {
        this.node = node;
    }

    ClockOffsetEstimator getClockEstimator() {
        return clockEstimator;
    }

    @Nullable
    NodeFailure getFailure() {
        return failure;
    }

    @Nullable
    NodeFailure getMemoryFailure() {
        return memoryFailure;
    }

    boolean supportsStaging() {
        return supportsStaging;
    }

    long getLastCheckMillis() {
        return lastCheckMillis;
    }

    boolean hasAnyFailure() {
        return failure != null || memoryFailure != null;
    }

    /** Returns true if the failure is new, or has another message than the previous one. */
    boolean recordFailure(RingstreamException cause, long nowMillis) {
        boolean isOutOfMemory = cause.reason() == Reason.NODE_FULL;
        NodeFailure previous = isOutOfMemory ? memoryFailure : failure;
        if (!hasAnyFailure() && nowMillis - lastChangeMillis > BACKOFF_RESET_MILLIS) {
            recheckMillis = INITIAL_RECHECK_MILLIS;
        }
        var current = new NodeFailure(cause, previous == null ? nowMillis : previous.sinceMillis());
        if (isOutOfMemory) {
            memoryFailure = current;
        } else {
            failure = current;
        }
        return recordChange(
                previous == null || !Objects.equals(previous.cause().getMessage(), cause.getMessage()), nowMillis);
    }

    /** Returns true if this ends a failure. */
    boolean recordPassedCheck(NodeInfo info, long nowMicros) {
        lastCheckMillis = nowMicros / 1000;
        supportsStaging = info.supportsStaging();
        clockEstimator.recordReply(info.clockMillis() * 1000, nowMicros);
        boolean wasFailing = failure != null;
        failure = null;
        return recordChange(wasFailing, lastCheckMillis);
    }

    /** Returns true if the node was out of memory. */
    boolean clearMemoryFailure(long nowMillis) {
        boolean wasOutOfMemory = memoryFailure != null;
        memoryFailure = null;
        return recordChange(wasOutOfMemory, nowMillis);
    }

    /** Returns the delay of the next check, or nothing if one is scheduled or the node has no failure. */
    OptionalLong beginRecheck() {
        if (recheckScheduled || !hasAnyFailure()) {
            return OptionalLong.empty();
        }
        recheckScheduled = true;
        long delayMillis = node.up() ? recheckMillis : DOWN_RECHECK_MILLIS;
        recheckMillis = Math.min(2 * recheckMillis, MAX_RECHECK_MILLIS);
        return OptionalLong.of(delayMillis);
    }

    void endRecheck() {
        recheckScheduled = false;
    }

    private boolean recordChange(boolean changed, long nowMillis) {
        if (changed) {
            lastChangeMillis = nowMillis;
        }
        return changed;
    }
}
