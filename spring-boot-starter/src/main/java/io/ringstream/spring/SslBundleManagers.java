package io.ringstream.spring;

import io.ringstream.Ringstream;
import java.security.KeyStore;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.KeyManagerFactorySpi;
import javax.net.ssl.ManagerFactoryParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.TrustManagerFactorySpi;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;

/**
 * Supplies each new connection with the current trust and key managers of an SSL bundle, so that reloaded certificates
 * take effect without a restart.
 */
final class SslBundleManagers {
    private final SslBundle bundle;
    private volatile ManagerFactories currentFactories;

    private record ManagerFactories(TrustManagerFactory trustFactory, KeyManagerFactory keyFactory) {
        ManagerFactories(SslManagerBundle managers) {
            this(managers.getTrustManagerFactory(), managers.getKeyManagerFactory());
        }
    }

    SslBundleManagers(SslBundles bundles, String name) {
        bundle = bundles.getBundle(name);
        currentFactories = new ManagerFactories(bundle.getManagers());
        bundles.addBundleUpdateHandler(
                name, reloaded -> currentFactories = new ManagerFactories(reloaded.getManagers()));
    }

    void applyTo(Ringstream.Builder builder) {
        ManagerFactories initial = currentFactories;
        builder.tls(
                new TrustManagerFactory(
                        new DelegatingTrustManagerFactory(),
                        initial.trustFactory().getProvider(),
                        initial.trustFactory().getAlgorithm()) {},
                new KeyManagerFactory(
                        new DelegatingKeyManagerFactory(),
                        initial.keyFactory().getProvider(),
                        initial.keyFactory().getAlgorithm()) {});
        builder.tlsAlgorithms(getProtocols(), toList(bundle.getOptions().getCiphers()));
    }

    /**
     * Returns {@code options.enabled-protocols}, or otherwise the protocols that a {@code protocol} such as
     * {@code TLSv1.2} enables.
     */
    private List<String> getProtocols() {
        List<String> enabled = toList(bundle.getOptions().getEnabledProtocols());
        return enabled.isEmpty() && !bundle.getProtocol().equals(SslBundle.DEFAULT_PROTOCOL)
                ? List.of(bundle.createSslContext().getDefaultSSLParameters().getProtocols())
                : enabled;
    }

    private static List<String> toList(String @Nullable [] names) {
        return names == null ? List.of() : List.of(names);
    }

    private final class DelegatingTrustManagerFactory extends TrustManagerFactorySpi {
        @Override
        protected TrustManager[] engineGetTrustManagers() {
            return currentFactories.trustFactory().getTrustManagers();
        }

        @Override
        protected void engineInit(KeyStore store) {}

        @Override
        protected void engineInit(ManagerFactoryParameters parameters) {}
    }

    private final class DelegatingKeyManagerFactory extends KeyManagerFactorySpi {
        @Override
        protected KeyManager[] engineGetKeyManagers() {
            return currentFactories.keyFactory().getKeyManagers();
        }

        @Override
        protected void engineInit(KeyStore store, char[] password) {}

        @Override
        protected void engineInit(ManagerFactoryParameters parameters) {}
    }
}
