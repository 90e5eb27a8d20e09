package io.ringstream.internal.dispatch;

import java.util.ArrayList;
import java.util.List;

/** Records a partition's events. */
final class RecordingListener implements PartitionDispatcher.Listener {
    final List<Throwable> failures = new ArrayList<>();
    int bufferChangeCount;
    int drainedCount;
    int commitRequiredCount;

    @Override
    public void onBufferChange() {
        bufferChangeCount++;
    }

    @Override
    public void onDrained() {
        drainedCount++;
    }

    @Override
    public void onCommitRequired() {
        commitRequiredCount++;
    }

    @Override
    public void onFailure(Throwable cause) {
        failures.add(cause);
    }
}
