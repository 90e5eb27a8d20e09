package io.ringstream.internal.client;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;

/** Builds JSSE trust managers and key managers from PEM files. */
public final class PemKeyStores {
    private static final Map<String, String> SIGNATURE_BY_KEY_ALGORITHM =
            Map.of("EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    private PemKeyStores() {}

    /**
     * Creates trust managers.
     *
     * @param certificateFile the certificates to trust
     * @return the initialized factory
     * @throws IllegalArgumentException if the file is unreadable or malformed
     */
    public static TrustManagerFactory createTrustManagerFactory(Path certificateFile) {
        try {
            KeyStore store = createEmptyKeyStore();
            for (Certificate authority : PemFile.readCertificates(certificateFile)) {
                store.setCertificateEntry("authority" + store.size(), authority);
            }
            var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return factory;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalArgumentException(certificateFile + " has a malformed certificate", e);
        }
    }

    /**
     * Creates key managers.
     *
     * @param certificateFile the certificate chain, in any order
     * @param keyFile the private key, which selects the leaf certificate
     * @return the initialized factory
     * @throws IllegalArgumentException if a file is unreadable or malformed, or the key matches no certificate
     */
    public static KeyManagerFactory createKeyManagerFactory(Path certificateFile, Path keyFile) {
        try {
            KeyStore store = createIdentityStore(
                    PemFile.readCertificates(certificateFile), PemFile.readPrivateKeyBlock(keyFile));
            var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(store, new char[0]);
            return factory;
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalArgumentException(
                    "the certificate in " + certificateFile + " and the key in " + keyFile
                            + " are malformed or do not match",
                    e);
        }
    }

    private static KeyStore createIdentityStore(List<X509Certificate> certificates, PemFile.Block keyBlock)
            throws GeneralSecurityException, IOException {
        var noMatch = new GeneralSecurityException("the key matches no certificate");
        for (X509Certificate leaf : certificates) {
            PrivateKey privateKey;
            try {
                privateKey = keyBlock.decodePrivateKey(leaf.getPublicKey());
                requireKeyPair(privateKey, leaf.getPublicKey());
            } catch (GeneralSecurityException e) {
                noMatch.addSuppressed(e);
                continue;
            }
            KeyStore store = createEmptyKeyStore();
            store.setKeyEntry(
                    "client",
                    privateKey,
                    new char[0],
                    buildChain(leaf, certificates).toArray(Certificate[]::new));
            return store;
        }
        throw noMatch;
    }

    /** Without this check, a wrong key would show only as a connection that the server closes. */
    private static void requireKeyPair(PrivateKey privateKey, PublicKey publicKey) throws GeneralSecurityException {
        boolean matches = true;
        String signatureAlgorithm = SIGNATURE_BY_KEY_ALGORITHM.get(privateKey.getAlgorithm());
        if (privateKey instanceof RSAKey privateRsa && publicKey instanceof RSAKey publicRsa) {
            matches = privateRsa.getModulus().equals(publicRsa.getModulus());
        } else if (signatureAlgorithm != null) {
            var signer = Signature.getInstance(signatureAlgorithm);
            signer.initSign(privateKey);
            byte[] signature = signer.sign();
            signer.initVerify(publicKey);
            matches = signer.verify(signature);
        }
        if (!matches) {
            throw new GeneralSecurityException("the private key does not match the certificate's public key");
        }
    }

    /** Returns {@code leaf} followed by each certificate's issuer, because a key store accepts no other order. */
    private static List<X509Certificate> buildChain(X509Certificate leaf, List<X509Certificate> candidates) {
        List<X509Certificate> chain = new ArrayList<>(List.of(leaf));
        // A cross-signed issuer is preferred, because it also leads to a second root.
        Comparator<X509Certificate> preference =
                Comparator.comparing(PemKeyStores::isExpired).thenComparing(PemKeyStores::isSelfSigned);
        while (!isSelfSigned(chain.getLast())) {
            Optional<X509Certificate> issuer = candidates.stream()
                    .filter(candidate -> !chain.contains(candidate) && isIssuedBy(chain.getLast(), candidate))
                    .min(preference);
            if (issuer.isEmpty()) {
                break;
            }
            chain.add(issuer.get());
        }
        return chain;
    }

    private static boolean isExpired(X509Certificate certificate) {
        return certificate.getNotAfter().toInstant().isBefore(Instant.now());
    }

    private static boolean isSelfSigned(X509Certificate certificate) {
        return isIssuedBy(certificate, certificate);
    }

    private static boolean isIssuedBy(X509Certificate certificate, X509Certificate issuer) {
        if (!certificate.getIssuerX500Principal().equals(issuer.getSubjectX500Principal())) {
            return false;
        }
        try {
            certificate.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException _) {
            return false;
        }
    }

    private static KeyStore createEmptyKeyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }
}
