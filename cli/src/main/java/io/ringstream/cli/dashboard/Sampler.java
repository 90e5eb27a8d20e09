package io.ringstream.cli.dashboard;

import static java.util.Objects.requireNonNull;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.StreamActivity;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that queries the cluster. Its interval depends on whether a browser tab is open, never on how many are. */
final class Sampler implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Sampler.class);

    private static final long MIN_DELAY_MILLIS = 1000;
    private static final long MAX_DELAY_MILLIS = 5000;
    private static final long IDLE_DELAY_MILLIS = 10_000;
    private static final long RECONNECT_DELAY_MILLIS = 3000;

    /** The delay after a sample is this many times its duration, which limits the load on a large or slow cluster. */
    private static final int DELAY_FACTOR = 4;

    private final Ringstream.Builder builder;
    private final JsonReportWriter reportWriter;
    private final Thread thread = new Thread(this::runLoop, "ringstream-dashboard");
    private volatile @Nullable Ringstream client;
    private volatile @Nullable Report report;
    private volatile @Nullable Long pendingSinceMillis;
    private volatile long lastRequestMillis = getTimeMillis() - IDLE_DELAY_MILLIS;
    private volatile boolean closed;
    private long nextConnectMillis = getTimeMillis();
    private boolean unreachable = true;

    Sampler(String clusterName, Ringstream.Builder builder) {
        this.builder = builder;
        this.reportWriter = new JsonReportWriter(clusterName);
        thread.setDaemon(true);
    }

    /** Takes the first sample on the calling thread, so that invalid settings fail the caller. */
    void start() {
        takeSample();
        thread.start();
    }

    /** The latest report, as JSON. */
    byte[] getReportJson() {
        // Read before the report: pendingSinceMillis is cleared only after the sample's report is published.
        Long startMillis = pendingSinceMillis;
        Report latest = requireNonNull(report, "start() has not been called");
        long nowMillis = getTimeMillis();
        lastRequestMillis = nowMillis;
        return latest.encode(nowMillis, startMillis == null ? 0 : nowMillis - startMillis);
    }

    static long computeDelayMillis(long sampleDurationMillis) {
        return Math.clamp(DELAY_FACTOR * sampleDurationMillis, MIN_DELAY_MILLIS, MAX_DELAY_MILLIS);
    }

    private void runLoop() {
        try {
            long durationMillis = 0;
            while (!closed) {
                waitForNextSample(durationMillis);
                long startMillis = getTimeMillis();
                pendingSinceMillis = startMillis;
                try {
                    takeSample();
                } catch (RuntimeException e) {
                    log.error("The dashboard failed to sample the cluster", e);
                    publishFailure("the dashboard failed to sample the cluster: " + e);
                }
                pendingSinceMillis = null;
                // Waiting for unreachable nodes puts no load on them.
                durationMillis = unreachable ? 0 : getTimeMillis() - startMillis;
            }
        } catch (InterruptedException closing) {
            // close() interrupts this thread, and waits for it to end.
        }
    }

    private void waitForNextSample(long lastDurationMillis) throws InterruptedException {
        long startMillis = getTimeMillis();
        Thread.sleep(computeDelayMillis(lastDurationMillis));
        while (getTimeMillis() - lastRequestMillis >= IDLE_DELAY_MILLIS
                && getTimeMillis() - startMillis < IDLE_DELAY_MILLIS) {
            Thread.sleep(MIN_DELAY_MILLIS / 10);
        }
    }

    private void takeSample() {
        try {
            long startMillis = getTimeMillis();
            Ringstream cluster = connectIfNeeded();
            if (cluster == null) {
                return;
            }
            ClusterStatus status = cluster.status();
            List<StreamActivity> streams = cluster.activity();
            long endMillis = getTimeMillis();
            var sample = new Sample(endMillis, endMillis - startMillis, status, streams);
            unreachable = !sample.isReachable();
            report = reportWriter.writeSample(sample);
        } catch (RingstreamException e) {
            publishFailure(String.valueOf(e.getMessage()));
        }
    }

    private void publishFailure(String cause) {
        unreachable = true;
        report = reportWriter.writeFailure(getTimeMillis(), cause);
    }

    /** If no known node is reachable, the listed servers may by now belong to other nodes or to a new cluster. */
    private @Nullable Ringstream connectIfNeeded() {
        Ringstream oldClient = client;
        if (unreachable && getTimeMillis() - nextConnectMillis >= 0) {
            try {
                client = builder.connect();
                if (oldClient != null) {
                    oldClient.close();
                }
            } catch (RingstreamException e) {
                if (oldClient == null) {
                    throw e;
                }
            } finally {
                nextConnectMillis = getTimeMillis() + RECONNECT_DELAY_MILLIS;
            }
        }
        return client;
    }

    private static long getTimeMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Ringstream lastClient = client;
        if (lastClient != null) {
            lastClient.close();
        }
    }
}
