//! What HTTPS needs before its first use.

pub fn prepare() {
    // An error means that it is installed already.
    #[expect(deprecated, reason = "the post-quantum provider is a large C build, and steps are pinned by digest")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
