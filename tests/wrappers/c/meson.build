project('mailbox', 'c', default_options: ['buildtype=release', 'b_sanitize=thread'])

probed = meson.get_compiler('c').run(files('probe.c')[0])
assert(probed.returncode() == 42 and probed.stdout() == 'yes', 'the probe was not run as it is')

custom_target('size', output: 'size.h', capture: true, build_by_default: true,
              command: executable('generate', 'generate.c'))
mailbox = shared_library('mailbox', 'mailbox.c')
test('mailbox', executable('mailbox_test', 'test.c', link_with: mailbox))
