package io.ringstream.cli.dashboard;

import io.ringstream.Ringstream;

/** A running status page. */
public final class Dashboard implements AutoCloseable {
    private final Sampler sampler;
    private final PageServer server;

    private Dashboard(Sampler sampler, PageServer server) {
        this.sampler = sampler;
        this.server = server;
    }

    /**
     * Starts the page, even if the cluster is unreachable.
     *
     * @param clusterName shown in the header
     * @param cluster the connection settings; the dashboard owns this builder, and connects as an observer
     * @param port on 127.0.0.1; 0 for any free one
     * @return the running dashboard, which the caller must close
     * @throws io.ringstream.cli.console.CommandException if the port cannot be bound
     */
    public static Dashboard start(String clusterName, Ringstream.Builder cluster, int port) {
        var sampler = new Sampler(clusterName, cluster.observer());
        try {
            sampler.start();
            return new Dashboard(sampler, new PageServer(port, sampler::getReportJson));
        } catch (RuntimeException e) {
            sampler.close();
            throw e;
        }
    }

    /** {@return the URL of the page} */
    public String getUrl() {
        return server.getUrl();
    }

    @Override
    public void close() {
        server.close();
        sampler.close();
    }
}
