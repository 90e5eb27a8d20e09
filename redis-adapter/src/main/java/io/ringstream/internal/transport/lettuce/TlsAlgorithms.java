package io.ringstream.internal.transport.lettuce;

import java.security.GeneralSecurityException;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;

/**
 * The TLS algorithms that a connection offers, by their JSSE names.
 *
 * @param protocols the protocols; empty for the defaults
 * @param cipherSuites the cipher suites; empty for the defaults
 */
public record TlsAlgorithms(List<String> protocols, List<String> cipherSuites) {
    public static final TlsAlgorithms DEFAULT = new TlsAlgorithms(List.of(), List.of());

    /**
     * Validates the names. An unknown one would otherwise fail each connection, with no reference to the setting.
     *
     * @throws IllegalArgumentException if this JVM does not support one
     */
    public TlsAlgorithms {
        if (!protocols.isEmpty() || !cipherSuites.isEmpty()) {
            SSLParameters supported = getSupportedParameters();
            requireSupported("protocol", protocols, List.of(supported.getProtocols()));
            requireSupported("cipher suite", cipherSuites, List.of(supported.getCipherSuites()));
        }
    }

    private static void requireSupported(String kind, List<String> names, List<String> supportedNames) {
        for (String name : names) {
            if (!supportedNames.contains(name)) {
                throw new IllegalArgumentException("this JVM does not support the TLS " + kind + " '" + name
                        + "'; its names have the form " + supportedNames.getFirst());
            }
        }
    }

    private static SSLParameters getSupportedParameters() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[0], null);
            return context.getSupportedSSLParameters();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no TLS provider", e);
        }
    }
}
