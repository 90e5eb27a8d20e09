package io.ringstream;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.CertificateAuthority.Issued;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.interfaces.ECPrivateKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PemTest {
    @TempDir
    static Path directory;

    private static CertificateAuthority authority;
    private static Issued client;

    @BeforeAll
    static void issueClientCertificate() {
        authority = CertificateAuthority.create(directory);
        client = authority.issue("DNS:client");
    }

    @Test
    void trustsAllCertificatesDespiteBomCommentsAndCrLf() throws IOException {
        String bundle = "\uFEFF# first\n" + Files.readString(authority.certificate()) + "\n\n# second\n"
                + Files.readString(CertificateAuthority.create(directory).certificate());

        var trust = (X509TrustManager)
                Pem.trust(writeFile(bundle.replace("\n", "\r\n"))).getTrustManagers()[0];

        assertEquals(2, trust.getAcceptedIssuers().length);
    }

    @Test
    void readsEcKeyFromSec1AndFromCombinedPkcs8File() throws Exception {
        runOpenssl("pkcs8 -topk8 -nocrypt -out pkcs8.key -in " + directory.relativize(client.key()));
        Path combinedFile =
                writeFile(Files.readString(directory.resolve("pkcs8.key")) + Files.readString(client.certificate()));

        assertEquals(
                ((ECPrivateKey) readPrivateKey("EC", client.certificate(), client.key())).getS(),
                ((ECPrivateKey) readPrivateKey("EC", combinedFile, combinedFile)).getS());
    }

    @Test
    void readsRsaKeyFromPkcs1AndPkcs8() throws Exception {
        runOpenssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=rsa -keyout rsa.key -out rsa.pem");
        Path certificate = directory.resolve("rsa.pem");
        PrivateKey pkcs8Key = readPrivateKey("RSA", certificate, directory.resolve("rsa.key"));
        // The PKCS #1 key follows the PKCS #8 header, which has 26 bytes for this size.
        byte[] pkcs1Key = Arrays.copyOfRange(pkcs8Key.getEncoded(), 26, pkcs8Key.getEncoded().length);
        Path pkcs1File = writeFile("-----BEGIN RSA PRIVATE KEY-----\n"
                + Base64.getMimeEncoder().encodeToString(pkcs1Key) + "\n-----END RSA PRIVATE KEY-----");

        assertEquals(pkcs8Key, readPrivateKey("RSA", certificate, pkcs1File));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ec -pkeyopt ec_paramgen_curve:P-256", "rsa:2048", "ed25519"})
    void ordersChainFromLeafRegardlessOfFileOrder(String keyType) throws Exception {
        Files.writeString(directory.resolve("ca.ext"), "basicConstraints=critical,CA:TRUE\n");
        runOpenssl("req -x509 -nodes -subj /CN=root -keyout root.key -out root.pem -newkey " + keyType);
        issueCertificate("intermediate", "root", "ec -pkeyopt ec_paramgen_curve:P-384");
        issueCertificate("leaf", "intermediate", keyType);
        List<Path> files = new ArrayList<>(List.of(authority.certificate()));
        Stream.of("leaf", "leaf", "intermediate", "intermediate", "root")
                .forEach(name -> files.add(directory.resolve(name + ".pem")));
        var random = new Random(1);

        for (int round = 0; round < 6; round++) {
            Collections.shuffle(files, random);
            var text = new StringBuilder();
            for (Path file : files) {
                text.append(Files.readString(file));
            }
            var identity = (X509KeyManager) Pem.identity(writeFile(text.toString()), directory.resolve("leaf.key"))
                    .getKeyManagers()[0];

            assertEquals(
                    List.of("CN=leaf", "CN=intermediate", "CN=root"),
                    Stream.of(identity.getCertificateChain("client"))
                            .map(certificate ->
                                    certificate.getSubjectX500Principal().getName())
                            .toList(),
                    files::toString);
        }
    }

    private static void issueCertificate(String name, String issuer, String keyType) throws Exception {
        runOpenssl("req -new -nodes -subj /CN=" + name + " -keyout " + name + ".key -out request -newkey " + keyType);
        runOpenssl("x509 -req -in request -extfile ca.ext -set_serial 1 -CA " + issuer + ".pem -CAkey " + issuer
                + ".key -out " + name + ".pem");
    }

    @Test
    void rejectsKeyOfAnotherCertificate() {
        assertRejected(
                "do not match",
                () -> Pem.identity(
                        client.certificate(), authority.issue("DNS:other").key()));
    }

    @Test
    void errorNamesInvalidFileAndCause() throws Exception {
        runOpenssl("pkcs8 -topk8 -passout pass:x -out passphrase.key -in " + directory.relativize(client.key()));

        assertRejected("cannot read", () -> Pem.trust(directory.resolve("missing.pem")));
        assertRejected("BEGIN CERTIFICATE", () -> Pem.trust(client.key()));
        assertRejected("BEGIN PRIVATE KEY", () -> Pem.identity(client.certificate(), client.certificate()));
        assertRejected(
                "malformed", () -> Pem.trust(writeFile("-----BEGIN CERTIFICATE-----\nA\n-----END CERTIFICATE-----")));
        assertRejected("encrypted", () -> Pem.identity(client.certificate(), directory.resolve("passphrase.key")));
        assertRejected("4 MiB", () -> Pem.trust(writeFile("x".repeat(5 << 20))));
    }

    private static PrivateKey readPrivateKey(String algorithm, Path certificate, Path key) {
        var identity = (X509KeyManager) Pem.identity(certificate, key).getKeyManagers()[0];
        return identity.getPrivateKey(identity.getClientAliases(algorithm, null)[0]);
    }

    private static void assertRejected(String expectedText, Executable readFile) {
        String message = assertThrows(IllegalArgumentException.class, readFile).getMessage();
        assertTrue(message.contains(expectedText) && message.contains(directory.toString()), message);
    }

    private static Path writeFile(String text) throws IOException {
        return Files.writeString(Files.createTempFile(directory, "file", ".pem"), text);
    }

    private static void runOpenssl(String arguments) throws Exception {
        assertEquals(
                0,
                new ProcessBuilder(("openssl " + arguments).split(" ", -1))
                        .directory(directory.toFile())
                        .start()
                        .waitFor());
    }
}
