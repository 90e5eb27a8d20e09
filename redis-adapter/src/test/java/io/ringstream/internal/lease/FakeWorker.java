package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.List;

/** Records the calls of its lease. A test sets its progress, and reports when it has stopped. */
final class FakeWorker implements PartitionWorker {
    final List<StopReason> stopReasons = new ArrayList<>();

    CommittedPosition progress = CommittedPosition.NONE;
    long deadlineMillis;
    boolean started;
    boolean frozen;
    boolean closed;
    boolean isolating;
    boolean inCrashDetectionWindow;

    void completeThrough(long offset) {
        progress = CommittedPosition.at(new Position(1, offset));
    }

    @Override
    public void start() {
        started = true;
    }

    @Override
    public void onTick() {}

    @Override
    public void onLeaseRenewed(long deadlineMillis) {
        this.deadlineMillis = deadlineMillis;
    }

    @Override
    public void stop(StopReason reason) {
        stopReasons.add(reason);
    }

    @Override
    public void freezeProgress() {
        frozen = true;
    }

    @Override
    public void close() {
        closed = true;
    }

    @Override
    public CommittedPosition getProgress() {
        return progress;
    }

    @Override
    public Commit prepareCommit() {
        return new Commit(progress, progress.encode(), () -> {});
    }

    @Override
    public boolean isCommitRequired() {
        return false;
    }

    @Override
    public boolean isIsolating() {
        return isolating;
    }

    @Override
    public boolean isInCrashDetectionWindow() {
        return inCrashDetectionWindow;
    }
}
