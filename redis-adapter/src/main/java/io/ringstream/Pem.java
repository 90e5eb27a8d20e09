package io.ringstream;

import io.ringstream.internal.client.PemKeyStores;
import java.nio.file.Path;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;

/**
 * Creates the arguments of {@link Ringstream.Builder#tls} from PEM files. Each file is read once, and may have up to
 * 4 MiB.
 */
public final class Pem {
    private Pem() {}

    /**
     * Reads the certificates of trusted certificate authorities.
     *
     * @param certificateFile a PEM file with at least one certificate
     * @return a factory whose trust managers trust exactly those certificates
     * @throws IllegalArgumentException if the file cannot be read, has no certificate, or has a malformed one
     */
    public static TrustManagerFactory trust(Path certificateFile) {
        return PemKeyStores.createTrustManagerFactory(certificateFile);
    }

    /**
     * Reads a client certificate and its private key. Both may be in the same file.
     *
     * @param certificateFile a PEM file with the certificate chain in any order; duplicate and unrelated certificates
     *     are ignored
     * @param keyFile a PEM file with the unencrypted private key, in PKCS #8, PKCS #1 or SEC 1 format
     * @return a factory whose key managers present that certificate chain
     * @throws IllegalArgumentException if a file cannot be read or is malformed, or if the key is encrypted or matches
     *     no certificate
     */
    public static KeyManagerFactory identity(Path certificateFile, Path keyFile) {
        return PemKeyStores.createKeyManagerFactory(certificateFile, keyFile);
    }
}
