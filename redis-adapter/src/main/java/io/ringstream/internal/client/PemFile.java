package io.ringstream.internal.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads certificates and private keys from PEM files. The blocks are extracted here, because {@link CertificateFactory}
 * rejects a file that also has a key. The JDK and Netty read keys only in PKCS #8 format, so other formats are converted.
 */
final class PemFile {
    private static final int MAX_FILE_BYTES = 4 << 20;
    private static final Pattern BLOCK = Pattern.compile("(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END ");
    private static final int DER_OCTET_STRING = 0x04;
    private static final int DER_SEQUENCE = 0x30;
    private static final byte[] DER_INTEGER_ZERO = {2, 1, 0};

    /**
     * One block of a PEM file.
     *
     * @param label the type after {@code BEGIN}
     * @param body the Base64 text, with any headers
     */
    record Block(String label, String body) {
        /** Decodes a private key for the algorithm of {@code publicKey}, without checking that the two are a pair. */
        PrivateKey decodePrivateKey(PublicKey publicKey) throws GeneralSecurityException {
            byte[] pkcs8 =
                    label.equals("PRIVATE KEY") ? decodeBody() : wrapInPkcs8(decodeBody(), publicKey.getEncoded());
            return KeyFactory.getInstance(publicKey.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
        }

        private byte[] decodeBody() throws GeneralSecurityException {
            try {
                return Base64.getMimeDecoder().decode(body);
            } catch (IllegalArgumentException e) {
                throw new GeneralSecurityException("the block is not valid Base64", e);
            }
        }

        /** Omits the body, which can be a private key. */
        @Override
        public String toString() {
            return label;
        }
    }

    private PemFile() {}

    static List<X509Certificate> readCertificates(Path file) throws GeneralSecurityException {
        var factory = CertificateFactory.getInstance("X.509");
        List<X509Certificate> certificates = new ArrayList<>();
        for (Block block : readBlocks(file, "CERTIFICATE")) {
            certificates.add(
                    (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(block.decodeBody())));
        }
        return certificates;
    }

    static Block readPrivateKeyBlock(Path file) {
        Block block = readBlocks(file, "PRIVATE KEY").getFirst();
        if (block.label().startsWith("ENCRYPTED") || block.body().contains("Proc-Type:")) {
            throw new IllegalArgumentException(
                    "the key in " + file + " is encrypted; 'openssl pkey' writes an unencrypted copy");
        }
        return block;
    }

    /** Returns the blocks whose label ends with {@code labelSuffix}, of which there is at least one. */
    private static List<Block> readBlocks(Path file, String labelSuffix) {
        byte[] content;
        try (InputStream input = new FileInputStream(file.toFile())) {
            content = input.readNBytes(MAX_FILE_BYTES + 1);
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read " + e.getMessage(), e);
        }
        if (content.length > MAX_FILE_BYTES) {
            throw new IllegalArgumentException(file + " is larger than the 4 MiB that a PEM file may have");
        }
        List<Block> blocks = BLOCK.matcher(new String(content, ISO_8859_1))
                .results()
                .map(match -> new Block(match.group(1), match.group(2)))
                .filter(block -> block.label().endsWith(labelSuffix))
                .toList();
        if (blocks.isEmpty()) {
            throw new IllegalArgumentException(
                    file + " is not a PEM file with a line -----BEGIN " + labelSuffix + "-----");
        }
        return blocks;
    }

    /**
     * Converts a PKCS #1 or SEC 1 key to PKCS #8, which is a sequence of a version, an algorithm identifier and that key.
     * The algorithm identifier is the first element of the sequence in {@code encodedPublicKey}.
     */
    private static byte[] wrapInPkcs8(byte[] privateKey, byte[] encodedPublicKey) {
        int algorithmStart = encodedPublicKey[1] >= 0 ? 2 : 2 + (encodedPublicKey[1] & 0x7f);
        var elements = new ByteArrayOutputStream();
        elements.writeBytes(DER_INTEGER_ZERO);
        elements.write(encodedPublicKey, algorithmStart, 2 + encodedPublicKey[algorithmStart + 1]);
        elements.writeBytes(encodeDer(DER_OCTET_STRING, privateKey));
        return encodeDer(DER_SEQUENCE, elements.toByteArray());
    }

    private static byte[] encodeDer(int tag, byte[] content) {
        var output = new ByteArrayOutputStream();
        output.write(tag);
        // A length from 128 is preceded by 0x80 plus the number of its bytes.
        if (content.length >= 0x100) {
            output.write(0x82);
            output.write(content.length >> 8);
        } else if (content.length >= 0x80) {
            output.write(0x81);
        }
        output.write(content.length);
        output.writeBytes(content);
        return output.toByteArray();
    }
}
