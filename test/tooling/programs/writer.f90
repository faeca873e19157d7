program writer
  use hdf5
  implicit none
  integer(hid_t) :: file, space, memory, rows
  integer(hsize_t), parameter :: one(1) = 1
  integer :: i, status

  call h5open_f(status)
  call h5fcreate_f("0.h5", H5F_ACC_TRUNC_F, file, status)
  call h5screate_simple_f(1, 200 * one, space, status)
  call h5screate_simple_f(1, one, memory, status)
  call h5dcreate_f(file, "rows", H5T_NATIVE_INTEGER, space, rows, status)
  do i = 0, 199
    call h5sselect_hyperslab_f(space, H5S_SELECT_SET_F, i * one, one, status)
    call h5dwrite_f(rows, H5T_NATIVE_INTEGER, [i], one, status, memory, space)
    if (status /= 0) stop 1
  end do
  call h5dclose_f(rows, status)
  call h5fclose_f(file, status)
  if (status /= 0) stop 1
  call h5close_f(status)
end program writer
