package io.ringstream.membership.internal.transport;

/** The cluster name and the gossip key, from which each connection's key is derived. */
public final class ClusterSecret {
    private final String clusterName;
    private final byte[] key;

    /** Creates a secret with a copy of {@code key}. */
    public ClusterSecret(String clusterName, byte[] key) {
        this.clusterName = clusterName;
        this.key = key.clone();
    }

    /** Loads the JDK's cipher classes. On the event loop, that would take long enough to miss a ping. */
    public void preloadCiphers() {
        new FrameCipher(this, FrameCipher.generateRandomBytes(), FrameCipher.generateRandomBytes())
                .encrypt(new byte[1]);
    }

    String getClusterName() {
        return clusterName;
    }

    byte[] getKey() {
        return key;
    }
}
