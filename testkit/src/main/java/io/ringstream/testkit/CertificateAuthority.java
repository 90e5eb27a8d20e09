package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Issues PEM certificates that are valid for two days, using the {@code openssl} executable. Thread-safe. */
public final class CertificateAuthority {
    /**
     * The files of an issued certificate.
     *
     * @param certificate the PEM certificate
     * @param key the unencrypted PEM private key
     */
    public record Issued(Path certificate, Path key) {}

    private final Path directory;
    private int serialNumber;

    private CertificateAuthority(Path directory) {
        this.directory = directory;
    }

    /**
     * Creates a certificate authority with a self-signed root certificate.
     *
     * @param parentDirectory an existing directory, in which a subdirectory is created for the authority's files
     * @return the authority
     * @throws UncheckedIOException if a file cannot be written or {@code openssl} cannot be started
     * @throws IllegalStateException if {@code openssl} fails
     */
    public static CertificateAuthority create(Path parentDirectory) {
        try {
            var authority = new CertificateAuthority(Files.createTempDirectory(parentDirectory, "authority"));
            authority.createCertificate("ca", "basicConstraints=critical,CA:TRUE", "-signkey ca.key");
            return authority;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Returns the root certificate.
     *
     * @return the path of the PEM file that peers must trust
     */
    public Path certificate() {
        return directory.resolve("ca.pem");
    }

    /**
     * Issues a certificate for a server or a client.
     *
     * @param subjectAltNames names such as {@code "DNS:localhost"} or {@code "IP:127.0.0.1"}
     * @return the paths of the certificate and its private key
     * @throws UncheckedIOException if a file cannot be written or {@code openssl} cannot be started
     * @throws IllegalStateException if {@code openssl} fails
     */
    public synchronized Issued issue(String... subjectAltNames) {
        try {
            return createCertificate(
                    "leaf" + serialNumber,
                    "subjectAltName=" + String.join(",", subjectAltNames),
                    "-CA ca.pem -CAkey ca.key");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Issued createCertificate(String name, String extension, String signerOptions) throws IOException {
        Files.writeString(directory.resolve("extensions"), extension + "\n");
        runOpenssl("ecparam -genkey -name prime256v1 -noout -out " + name + ".key");
        runOpenssl("req -new -out request -key " + name + ".key -subj /CN=" + name + "-" + directory.getFileName());
        runOpenssl("x509 -req -in request -extfile extensions -sha256 -days 2 -set_serial " + ++serialNumber + " -out "
                + name + ".pem " + signerOptions);
        return new Issued(directory.resolve(name + ".pem"), directory.resolve(name + ".key"));
    }

    private void runOpenssl(String arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments.split(" ", -1)));
        command.addFirst("openssl");
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException(String.join(" ", command) + " failed: " + output);
        }
    }
}
