package io.ringstream.simulation.invariants;

import java.util.HashSet;
import java.util.Set;

/** Tracks which guarantees still apply. A fault that violates the precondition of a guarantee is recorded here. */
public final class ApplicableGuarantees {
    private final Set<String> nonDurableStreams = new HashSet<>();
    private boolean hasExcessiveDataLoss;
    private boolean hasLeaseDisruption;
    private boolean hasClockStep;

    /** Records that a node lost data while a partition was under-replicated, or while it was the only acceptor. */
    public void recordExcessiveDataLoss() {
        hasExcessiveDataLoss = true;
    }

    /** Records that the only replica of {@code stream} was lost, or that the workload deletes the stream. */
    public void waiveDurability(String stream) {
        nonDurableStreams.add(stream);
    }

    /** Records that a consumer may have crashed, paused or been partitioned. */
    public void recordLeaseDisruption() {
        hasLeaseDisruption = true;
    }

    /** Records that a node's clock has stepped, so a lease may have expired early. */
    public void recordClockStep() {
        hasClockStep = true;
        recordLeaseDisruption();
    }

    /** Returns whether every chosen cluster state must survive. */
    public boolean isConsensusDurable() {
        return !hasExcessiveDataLoss;
    }

    /** Returns whether every acknowledged record of {@code stream} must survive. */
    public boolean isStreamDurable(String stream) {
        return !hasExcessiveDataLoss && !nonDurableStreams.contains(stream);
    }

    /** Returns whether a redelivery from {@code stream} is a violation. */
    public boolean isExactlyOnce(String stream) {
        return isStreamDurable(stream) && !hasLeaseDisruption;
    }

    boolean areClocksSteady() {
        return !hasClockStep;
    }
}
