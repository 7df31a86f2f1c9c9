//! Reading text as people save it, and replacing files without loss.

use std::fs;

use super::*;

#[test]
fn an_output_may_not_be_an_input_or_another_output() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("input"), "kept").unwrap();
    fs::write(path("twin"), "kept").unwrap();

    assert!(refuse_to_replace(&path("input"), [path("twin"), path("input")]).is_err());
    assert!(refuse_to_replace(&path("missing/../input"), [path("input")]).is_err());
    assert!(refuse_to_replace(&path("new/report"), [path("new/./report")]).is_err());
    refuse_to_replace(&path("twin"), [path("input"), path("new")]).unwrap();
    refuse_to_replace(&path("new"), [folder.path()]).unwrap();
}

#[cfg(unix)]
mod unix {
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::fs::{FileTypeExt, symlink};
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    fn name_of(descriptor: &impl AsRawFd) -> PathBuf {
        format!("/dev/fd/{}", descriptor.as_raw_fd()).into()
    }

    #[test]
    fn an_input_is_known_through_links() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("input"), "kept").unwrap();
        fs::hard_link(path("input"), path("hard")).unwrap();
        symlink("input", path("soft")).unwrap();
        symlink(".", path("here")).unwrap();
        symlink("new", path("dangling")).unwrap();

        for (first, second) in [
            ("hard", "input"),
            ("soft", "input"),
            ("here/new", "new"),
            ("dangling", "new"),
        ] {
            assert!(
                refuse_to_replace(&path(first), [path(second)]).is_err(),
                "{first}"
            );
            assert!(
                refuse_to_replace(&path(second), [path(first)]).is_err(),
                "{first}"
            );
        }
        refuse_to_replace(Path::new("/dev/stdout"), ["/dev/stdout"]).unwrap();
    }

    #[test]
    fn a_link_stays_a_link_even_to_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        symlink("target", &link).unwrap();
        for content in ["first", "second"] {
            write_atomically(&link, content.as_bytes()).unwrap();
            assert!(link.is_symlink());
            assert_eq!(
                fs::read_to_string(folder.path().join("target")).unwrap(),
                content
            );
        }

        let circle = folder.path().join("circle");
        symlink("circle", &circle).unwrap();
        assert!(write_atomically(&circle, b"x").is_err());
        assert!(circle.is_symlink());
    }

    #[test]
    fn an_open_file_keeps_its_lines_in_order() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let link = folder.path().join("stdout");
        let mut log = File::create(&path).unwrap();
        symlink(name_of(&log), &link).unwrap();

        log.write_all(b"1").unwrap();
        write_atomically(&name_of(&log), b"2").unwrap();
        write_atomically(&link, b"3").unwrap();
        log.write_all(b"4").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "1234");
    }

    #[test]
    fn an_open_pipe_or_socket_is_written_to() {
        let (pipe_reader, pipe_writer) = io::pipe().unwrap();
        let (socket_reader, socket_writer) = UnixStream::pair().unwrap();
        let pairs: [(OwnedFd, OwnedFd); 2] = [
            (pipe_reader.into(), pipe_writer.into()),
            (socket_reader.into(), socket_writer.into()),
        ];
        for (reader, writer) in pairs {
            write_atomically(&name_of(&writer), b"text").unwrap();
            drop(writer);
            assert_eq!(io::read_to_string(File::from(reader)).unwrap(), "text");
        }
    }

    #[test]
    fn a_named_pipe_or_socket_is_written_to_and_stays() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
        let mut reader = File::options().read(true).write(true).open(&pipe).unwrap();
        write_atomically(&pipe, b"text").unwrap();
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
        let mut text = [0; 4];
        reader.read_exact(&mut text).unwrap();
        assert_eq!(&text, b"text");

        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket).unwrap();
        write_atomically(&socket, b"text").unwrap();
        assert!(socket.metadata().unwrap().file_type().is_socket());
        assert_eq!(
            io::read_to_string(listener.accept().unwrap().0).unwrap(),
            "text"
        );
    }

    /// Nothing is written here: a fault would cost the machine its `/dev/null`.
    #[test]
    fn devices_and_closed_descriptors_are_streams() {
        for name in ["/dev/null", "/dev/stderr", "/dev/fd/987654"] {
            assert!(is_stream(Path::new(name)), "{name}");
        }
    }
}
